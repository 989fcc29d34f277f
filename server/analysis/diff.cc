#include "server/analysis/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/analysis/stopping.h"

namespace gpubench::analysis {
namespace {

struct Match {
  const v1::CaseResult* baseline = nullptr;
  const v1::CaseResult* current = nullptr;

  bool both() const { return baseline != nullptr && current != nullptr; }
  bool compared() const {
    return both() && baseline->status() == v1::CASE_STATUS_OK &&
           current->status() == v1::CASE_STATUS_OK;
  }
};

// The current cases in their order, and then those that only the baseline has.
std::vector<Match> MatchCases(std::span<const v1::CaseResult> baseline,
                              std::span<const v1::CaseResult> current) {
  std::map<std::string_view, const v1::CaseResult*> unmatched;
  for (const v1::CaseResult& result : baseline) unmatched[result.name()] = &result;
  std::vector<Match> matches;
  for (const v1::CaseResult& result : current) {
    const auto twin = unmatched.extract(result.name());
    matches.push_back({twin ? twin.mapped() : nullptr, &result});
  }
  for (const auto& [name, result] : unmatched) matches.push_back({.baseline = result});
  return matches;
}

std::size_t CountComparisons(const std::vector<Match>& matches) {
  std::size_t count = 0;
  for (const Match& match : matches) {
    if (!match.both() || match.baseline->status() != v1::CASE_STATUS_OK) continue;
    count += std::ranges::count_if(match.current->metrics(), [](const v1::Metric& metric) {
      return Gates(metric) && !metric.exact() && metric.kind() != v1::METRIC_KIND_COMPILE_TIME;
    });
  }
  return std::max<std::size_t>(count, 1);
}

// The largest change for the worse among the metrics that gave the case its verdict.
double Harm(const v1::CaseDiff& diff) {
  double harm = std::numeric_limits<double>::lowest();
  for (const v1::MetricDiff& metric : diff.metrics()) {
    const bool jitter =
        metric.kind() == v1::METRIC_KIND_COMPILE_TIME && metric.verdict() != v1::VERDICT_REGRESSED;
    if (!metric.gates() || jitter || metric.verdict() != diff.verdict()) continue;
    harm =
        std::max(harm, metric.better() == v1::BETTER_HIGHER ? -metric.change() : metric.change());
  }
  return harm;
}

void SetGeometricMean(const std::vector<CaseJudgement>& cases, bool paired,
                      v1::DiffSummary& summary) {
  std::vector<double> log_ratios;
  std::vector<Uncertainty> uncertainties;
  for (const CaseJudgement& item : cases) {
    if (!item.time || item.time->diff.baseline() <= 0 || item.time->diff.current() <= 0) continue;
    log_ratios.push_back(std::log(item.time->diff.current() / item.time->diff.baseline()));
    if (item.time->log_ratio) uncertainties.push_back(*item.time->log_ratio);
  }
  if (log_ratios.empty()) return;
  const double mean = Mean(log_ratios);
  summary.set_time_change(std::expm1(mean));
  if (uncertainties.size() < log_ratios.size()) return;
  // Drift between two runs moves all cases together, so there the errors do not average out.
  double total = 0;
  if (paired) total = OfSum(uncertainties).HalfWidth();
  if (!paired) {
    for (const Uncertainty& uncertainty : uncertainties) total += uncertainty.HalfWidth();
  }
  const double half_width = total / static_cast<double>(log_ratios.size());
  summary.mutable_time_change_interval()->set_low(std::expm1(mean - half_width));
  summary.mutable_time_change_interval()->set_high(std::expm1(mean + half_width));
}

void AddConditionNotices(const std::vector<Match>& matches, v1::DiffSummary& summary) {
  std::set<std::string> notices;
  const auto note = [&](std::string_view what, const std::string& before, const std::string& now) {
    if (before.empty() || now.empty() || before == now) return;
    notices.insert(fmt::format("The {} differs: {} in the baseline, {} now.", what, before, now));
  };
  std::vector<double> clocks_before;
  std::vector<double> clocks_now;
  for (const Match& match : matches) {
    if (!match.both()) continue;
    const v1::Conditions& before = match.baseline->conditions();
    const v1::Conditions& now = match.current->conditions();
    note("device", before.device().model(), now.device().model());
    note("driver", before.device().driver(), now.device().driver());
    note("compiler", before.compiler(), now.compiler());
    if (!before.device().uuid().empty() && !now.device().uuid().empty() &&
        before.device().uuid() != now.device().uuid()) {
      notices.insert(
          "Some cases ran on another card than their baseline did, and cards of one model differ. "
          "--remeasure puts both sides on one.");
    }
    if (now.device().uuid().empty()) note("node", before.device().node(), now.device().node());
    if (before.clock_hz() <= 0 || now.clock_hz() <= 0) continue;
    clocks_before.push_back(before.clock_hz() / 1e6);
    clocks_now.push_back(now.clock_hz() / 1e6);
  }
  if (!clocks_now.empty() && std::abs(Median(clocks_now) / Median(clocks_before) - 1) > 0.01) {
    note("clock", fmt::format("{:.0f} MHz", Median(clocks_before)),
         fmt::format("{:.0f} MHz", Median(clocks_now)));
  }
  summary.mutable_notices()->Add(notices.begin(), notices.end());
}

// A case that is skipped now is nothing in common, but if none ever ran there is nothing to fail.
bool NoneInCommon(const std::vector<Match>& matches) {
  const auto ran = [](const Match& match) {
    return match.current != nullptr && match.current->status() != v1::CASE_STATUS_SKIPPED;
  };
  const auto ran_before = [](const Match& match) {
    return match.both() && match.baseline->status() == v1::CASE_STATUS_OK;
  };
  return (std::ranges::any_of(matches, ran) || std::ranges::any_of(matches, ran_before)) &&
         std::ranges::none_of(matches,
                              [&](const Match& match) { return match.both() && ran(match); });
}

// Whether a compiler that the host lacks kept a case from being compared, or from being checked.
bool LacksCompiler(const Match& match) {
  const auto lacks = [](const v1::CaseResult& result) {
    return std::ranges::count(result.warnings(), v1::Warning::KIND_NO_COMPILER,
                              &v1::Warning::kind) > 0;
  };
  if (match.current == nullptr) return false;
  return lacks(*match.current) || (match.both() && !match.compared() && lacks(*match.baseline));
}

// Whether a flaky baseline has left a pair too few rounds to clear the case. Two rounds can prove
// next to no slowdown, so one that they only suggest counts. With `strict`, any such pair does.
bool HasTooFewRounds(const Match& match, const v1::CaseDiff& diff, bool strict) {
  if (!match.compared() || diff.verdict() == v1::VERDICT_REGRESSED ||
      std::ranges::count(match.current->warnings(), v1::Warning::KIND_REPETITIONS,
                         &v1::Warning::kind) == 0 ||
      match.current->stop_reason() != v1::STOP_REASON_BUDGET) {
    return false;
  }
  return std::ranges::any_of(diff.metrics(), [&](const v1::MetricDiff& metric) {
    const bool looks_worse =
        VerdictOfMove(metric.better(), metric.delta()) == v1::VERDICT_REGRESSED &&
        std::abs(metric.change()) > metric.threshold();
    return metric.gates() && metric.kind() != v1::METRIC_KIND_COMPILE_TIME &&
           (strict || looks_worse) &&
           FindMetric(*match.current, metric.name())->rounds_size() < kMinRounds;
  });
}

// Whether cases were compared, but only by numbers of which nobody has said which way is better.
bool NothingCanRegress(const std::vector<Match>& matches) {
  bool any = false;
  for (const Match& match : matches) {
    if (!match.compared()) continue;
    if (std::ranges::any_of(match.current->metrics(), Gates)) return false;
    any |= !match.current->metrics().empty();
  }
  return any;
}

void AddAdvice(const std::vector<Match>& matches, const std::vector<CaseJudgement>& cases,
               const DiffOptions& options, v1::DiffSummary& summary) {
  if (!matches.empty() && !options.baseline_missing &&
      std::ranges::none_of(matches, &Match::compared)) {
    summary.add_notices("No case is ok on both sides, so no time or signal was compared.");
  }
  const auto now_skipped = std::ranges::count_if(matches, [](const Match& match) {
    return match.both() && match.baseline->status() == v1::CASE_STATUS_OK &&
           match.current->status() == v1::CASE_STATUS_SKIPPED;
  });
  if (now_skipped > 0) {
    summary.add_notices(
        fmt::format("{} that ran in the baseline {} skipped now, and not compared.",
                    now_skipped == 1 ? "1 case" : fmt::format("{} cases", now_skipped),
                    now_skipped == 1 ? "is" : "are"));
  }
  if (!options.same_inputs) {
    summary.add_notices("The runs had different seeds, so a signal that moved is inconclusive.");
  }
  const auto too_noisy = [](const CaseJudgement& item) {
    return item.time && item.time->diff.verdict() == v1::VERDICT_INCONCLUSIVE;
  };
  if (std::ranges::any_of(cases, &CaseJudgement::could_be_drift)) {
    summary.add_notices(fmt::format(
        "These runs were measured at different times, so a change under {:.0f}% may be the "
        "machine's drift. {} {} runs of history, or a --threshold.",
        kDriftAllowance * 100,
        options.can_remeasure ? "`gpubench diff --remeasure` settles it; so do"
                              : "To settle it, give the baseline's branch",
        kMinHistory));
  } else if (std::ranges::any_of(cases, too_noisy)) {
    summary.add_notices(fmt::format(
        "An inconclusive time is too noisy to be called changed or unchanged. {}",
        options.paired ? "Raise --max-time or --threshold, or measure on a quieter machine."
        : options.can_remeasure ? "`gpubench diff --remeasure` measures both sides in turn."
                                : "Take more repetitions, or raise --threshold."));
  }
}

void AddVerdictsToGate(bool none_in_common, bool strict, v1::DiffSummary& summary) {
  v1::Gate& gate = *summary.mutable_gate();
  for (const v1::VerdictCount& count : summary.counts()) {
    const v1::Verdict verdict = count.verdict();
    if (verdict == v1::VERDICT_REGRESSED || verdict == v1::VERDICT_BROKEN ||
        (strict && (verdict == v1::VERDICT_INCONCLUSIVE || verdict == v1::VERDICT_REMOVED))) {
      gate.add_reasons(
          fmt::format("{} case{} {}", count.cases(), count.cases() == 1 ? "" : "s", Word(verdict)));
    }
  }
  if (none_in_common) gate.add_reasons("the two sides have no case in common");
}

}  // namespace

v1::DiffRunsResponse Diff(std::span<const v1::CaseResult> baseline,
                          std::span<const v1::CaseResult> current, const DiffOptions& options) {
  // An empty shard has nothing to compare, and has removed nothing.
  const std::vector<Match> matches =
      current.empty() ? std::vector<Match>() : MatchCases(baseline, current);
  const Grounds grounds{options.paired, options.threshold, CountComparisons(matches)};
  const CaseHistory no_history;
  std::vector<CaseJudgement> cases;
  cases.reserve(matches.size());
  bool has_too_few_rounds = false;
  for (const Match& match : matches) {
    const auto history =
        match.both() ? options.history.find(match.current->name()) : options.history.end();
    cases.push_back(JudgeCase(match.baseline, match.current, grounds,
                              history == options.history.end() ? no_history : history->second,
                              options.same_inputs));
    has_too_few_rounds |=
        options.paired && HasTooFewRounds(match, cases.back().diff, options.strict);
  }

  v1::DiffRunsResponse response;
  v1::DiffSummary& summary = *response.mutable_summary();
  summary.set_paired(options.paired);
  SetGeometricMean(cases, options.paired, summary);
  AddConditionNotices(matches, summary);
  AddAdvice(matches, cases, options, summary);

  std::vector<std::tuple<int, double, CaseJudgement*>> order;
  order.reserve(cases.size());
  for (CaseJudgement& item : cases)
    order.emplace_back(Rank(item.diff.verdict()), -Harm(item.diff), &item);
  std::ranges::sort(order);
  v1::VerdictCount* count = nullptr;
  for (const auto& [rank, harm, judged] : order) {
    CaseJudgement& item = *judged;
    if (const auto old = options.baseline_names.find(item.diff.name());
        old != options.baseline_names.end())
      item.diff.set_baseline_name(old->second);
    if (count == nullptr || count->verdict() != item.diff.verdict()) count = summary.add_counts();
    count->set_verdict(item.diff.verdict());
    count->set_cases(count->cases() + 1);
    *response.add_cases() = std::move(item.diff);
  }
  AddVerdictsToGate(!options.baseline_missing && !options.shards_overlap && NoneInCommon(matches),
                    options.strict, summary);
  v1::Gate& gate = *summary.mutable_gate();
  if (std::ranges::any_of(matches, LacksCompiler))
    gate.add_reasons("the host lacks a compiler for some cases");
  if (has_too_few_rounds)
    gate.add_reasons("a flaky baseline left too few rounds to rule out a slowdown");
  if (NothingCanRegress(matches))
    gate.add_reasons("no metric has a direction, which --better gives");
  gate.set_passed(gate.reasons().empty());
  return response;
}

}  // namespace gpubench::analysis
