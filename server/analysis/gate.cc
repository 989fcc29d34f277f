#include "server/analysis/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "proto/common/text.h"

namespace gpubench::analysis {
namespace {

// Deleted or renamed; or it ran, and is skipped now.
bool IsRemoved(const Account& account) {
  return account.verdict == v1::VERDICT_REMOVED ||
         (account.verdict == v1::VERDICT_SKIPPED && account.baseline == v1::CASE_STATUS_OK);
}

// A way in which a case fails the gate. "{}" in `reason` stands for "2 cases".
struct Rule {
  const char* reason;
  bool (*applies)(const Account&, const GateRules&);
};

// A case is counted under the first that applies.
constexpr std::array kRules = {
    Rule{"{} broken",
         [](const Account& a, const GateRules&) { return a.verdict == v1::VERDICT_BROKEN; }},
    Rule{"{} regressed",
         [](const Account& a, const GateRules&) { return a.verdict == v1::VERDICT_REGRESSED; }},
    Rule{"the host lacks a compiler for {}",
         [](const Account& a, const GateRules&) { return a.lacks_compiler; }},
    Rule{"a flaky baseline left too few rounds to rule out a slowdown of {}",
         [](const Account& a, const GateRules& r) {
           return a.has_few_rounds && (a.looks_worse || r.inconclusive);
         }},
    Rule{"{} with other terms",
         [](const Account& a, const GateRules& r) { return r.terms && a.terms_changed; }},
    Rule{"{} with other outputs",
         [](const Account& a, const GateRules& r) { return r.outputs && a.outputs_changed; }},
    Rule{"a metric that --fail-on names has changed or gone in {}",
         [](const Account& a, const GateRules&) { return a.named_metric_changed; }},
    Rule{"{} inconclusive",
         [](const Account& a, const GateRules& r) {
           return r.inconclusive && a.verdict == v1::VERDICT_INCONCLUSIVE;
         }},
    Rule{"{} removed",
         [](const Account& a, const GateRules& r) { return r.removed && IsRemoved(a); }}};

// kRules.size() if none applies.
std::size_t FirstRuleOf(const Account& account, const GateRules& rules) {
  return std::ranges::find_if(kRules,
                              [&](const Rule& rule) { return rule.applies(account, rules); }) -
         kRules.begin();
}

bool IsOnBothSides(const Account& account) {
  return account.baseline != v1::CASE_STATUS_UNSPECIFIED &&
         account.current != v1::CASE_STATUS_UNSPECIFIED;
}

bool IsCompared(const Account& account) {
  return account.baseline == v1::CASE_STATUS_OK && account.current == v1::CASE_STATUS_OK;
}

// Why the diff as a whole proves nothing; empty if it proves something.
std::string WhyNoEvidence(std::span<const Account> cases) {
  if (cases.empty()) return "";
  if (std::ranges::none_of(cases, IsOnBothSides)) return "the two sides have no case in common";
  // A case that has been fixed or broken is evidence too.
  const auto tells = [](const Account& account) {
    return IsOnBothSides(account) &&
           (account.current == v1::CASE_STATUS_OK || account.verdict == v1::VERDICT_BROKEN);
  };
  return std::ranges::any_of(cases, tells)
             ? ""
             : "nothing was compared, since no case in common runs now";
}

}  // namespace

GateRules RulesOf(const v1::DiffRunsRequest& request) {
  std::set<std::string> names(request.fail_on().begin(), request.fail_on().end());
  const auto take = [&](const char* name) { return names.erase(name) > 0 || request.strict(); };
  return {take("terms"), take("outputs"), take("removed"), take("inconclusive"), names};
}

v1::Gate DecideGate(std::span<const Account> cases, const GateRules& rules,
                    const Circumstances& circumstances) {
  v1::Gate gate;
  std::array<std::size_t, kRules.size() + 1> counts{};
  for (const Account& account : cases) ++counts[FirstRuleOf(account, rules)];
  for (std::size_t i = 0; i < kRules.size(); ++i) {
    if (counts[i] > 0)
      gate.add_reasons(fmt::format(fmt::runtime(kRules[i].reason), Count(counts[i], "case")));
  }
  const std::string no_evidence = WhyNoEvidence(cases);
  if (!circumstances.may_compare_nothing && !no_evidence.empty()) gate.add_reasons(no_evidence);
  if (const auto compared = std::ranges::count_if(cases, IsCompared); compared > 0) {
    if (rules.metrics.empty() && std::ranges::count_if(cases, &Account::is_undirected) == compared)
      gate.add_reasons("no metric has a direction, which --better gives");
    for (const std::string& name : circumstances.missing_metrics) {
      if (!circumstances.may_compare_nothing)
        gate.add_reasons(fmt::format("no case has the metric {} on both sides", name));
    }
  }
  gate.mutable_reasons()->Add(circumstances.cut_short.begin(), circumstances.cut_short.end());
  gate.set_passed(gate.reasons().empty());
  return gate;
}

bool FailsGate(const Account& account, const GateRules& rules) {
  return FirstRuleOf(account, rules) < kRules.size();
}

}  // namespace gpubench::analysis
