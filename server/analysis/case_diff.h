// The verdict on one case.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "gpubench/v1/diff.pb.h"
#include "server/analysis/gate.h"
#include "server/analysis/jumps.h"
#include "server/analysis/terms.h"
#include "server/analysis/verdict.h"

namespace gpubench::analysis {

// What is known of a case besides its two results.
struct CaseGrounds {
  // Its `history` is not read.
  Grounds metrics;
  Pairing pairing;
  const CaseHistory& history;
  // As LargestJump(), for a metric's name.
  const std::function<double(const std::string&)>& largest_jump;
  // As in GateRules.
  const std::set<std::string>& named_metrics;
};

struct CaseJudgement {
  v1::CaseDiff diff;
  Account account;
  // Empty unless both sides have times that can be compared.
  std::optional<Judgement> time;
  bool could_be_drift = false;
  // The factor of the jumps that could explain one of its changes; 0 if none could.
  double jump = 0;
};

// Either result may be null, but not both.
CaseJudgement JudgeCase(const v1::CaseResult* baseline, const v1::CaseResult* current,
                        const CaseGrounds& grounds);

// A verdict's place in a report: 0 for the worst.
int Rank(v1::Verdict verdict);

}  // namespace gpubench::analysis
