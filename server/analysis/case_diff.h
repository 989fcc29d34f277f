// The verdict on one case.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/diff.pb.h"
#include "server/analysis/verdict.h"

namespace gpubench::analysis {

// A case's earlier values, oldest first, by the metric's name.
using CaseHistory = std::map<std::string, std::vector<double>>;

struct CaseJudgement {
  v1::CaseDiff diff;
  // Empty unless both sides have times that can be compared.
  std::optional<Judgement> time;
  bool could_be_drift = false;
};

// Either result may be null, but not both. `grounds.history` is taken from `history`.
// `same_inputs` says whether the two sides had the same seed, without which signals can differ.
CaseJudgement JudgeCase(const v1::CaseResult* baseline, const v1::CaseResult* current,
                        Grounds grounds, const CaseHistory& history, bool same_inputs);

// A verdict's place in a report: 0 for the worst.
int Rank(v1::Verdict verdict);

}  // namespace gpubench::analysis
