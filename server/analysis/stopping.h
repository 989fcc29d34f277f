// When a case has been sampled enough. These rules see only numbers.
#pragma once

#include <cstddef>
#include <optional>

#include "gpubench/v1/result.pb.h"
#include "proto/common/units.h"
#include "server/analysis/verdict.h"

namespace gpubench::analysis {

constexpr int kMinRounds = 10;
// For a case whose rounds are quick, and for a pair that looks changed but is not yet
// proven to be.
constexpr int kMaxRounds = 100;

// For a pair whose every round takes two new Python processes, and so seconds.
constexpr int kMinProcesses = 3;
constexpr int kUsualProcesses = 12;
// Beyond those, such a pair goes on for so many budgets.
constexpr int kProcessBudgets = 30;

struct Budget {
  Seconds time;
  // The half-width to reach, as a fraction. Default: half the threshold.
  std::optional<double> precision;
};

// For a case that is measured alone. Empty: take another round.
std::optional<v1::StopReason> ShouldStop(const v1::Metric& time, Seconds spent,
                                         const Budget& budget);

// For a case and its baseline, whose verdict must also be decided.
std::optional<v1::StopReason> ShouldStop(const v1::Metric& baseline, const v1::Metric& current,
                                         const Grounds& grounds, Seconds spent,
                                         const Budget& budget);

// For a pair that has looked changed, and is measured again in new processes for each round.
std::optional<v1::StopReason> ShouldStopConfirming(const v1::Metric& baseline,
                                                   const v1::Metric& current,
                                                   const Grounds& grounds, Seconds spent,
                                                   const Budget& budget);

// Whether a change is so far beyond its threshold that more rounds are likely to prove it.
bool IsPromising(const v1::MetricDiff& diff);

// Whether a few rounds, all well above `best`, show that a trial will not win.
bool IsBeaten(const v1::Metric& time, Seconds best);

}  // namespace gpubench::analysis
