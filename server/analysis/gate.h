// Whether a diff passes in CI. It passes only if every case that the baseline measured is accounted
// for.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"

namespace gpubench::analysis {

// What fails the gate, besides what always does.
struct GateRules {
  bool terms = false;
  bool outputs = false;
  bool removed = false;
  bool inconclusive = false;
  // Metrics that count, although they do not by default.
  std::set<std::string> metrics = {};
};

// From the request's `strict` and `fail_on`.
GateRules RulesOf(const v1::DiffRunsRequest& request);

// All that the gate needs to know of a case.
struct Account {
  v1::Verdict verdict = v1::VERDICT_UNSPECIFIED;
  // Unspecified on a side that lacks the case.
  v1::CaseStatus baseline = v1::CASE_STATUS_UNSPECIFIED;
  v1::CaseStatus current = v1::CASE_STATUS_UNSPECIFIED;
  bool terms_changed = false;
  bool outputs_changed = false;
  // A compiler that the host lacks kept it from being compared, or from being checked.
  bool lacks_compiler = false;
  // A flaky baseline has left it few rounds; and whether it looks worse in those.
  bool has_few_rounds = false;
  bool looks_worse = false;
  // It has metrics, but nobody has said which way any of them is better.
  bool is_undirected = false;
  // A metric that the rules name has lost its value, or has no direction and moved.
  bool named_metric_changed = false;
};

// What the gate needs to know besides the cases.
struct Circumstances {
  // There is no baseline, and the caller accepts that; or this is a shard, and another one has the
  // duty to compare something.
  bool may_compare_nothing = false;
  // The metrics that the rules name, but that no case has on both sides.
  std::set<std::string> missing_metrics = {};
  // Such as "run 12 failed after 3 of 8 cases". A run that was cut short may lack the very case
  // that got worse.
  std::vector<std::string> cut_short = {};
};

v1::Gate DecideGate(std::span<const Account> cases, const GateRules& rules,
                    const Circumstances& circumstances);

// Whether this case alone would make DecideGate() fail.
bool FailsGate(const Account& account, const GateRules& rules);

}  // namespace gpubench::analysis
