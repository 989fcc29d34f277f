// The verdict on one metric of one case.
#pragma once

#include <cstddef>
#include <optional>

#include "gpubench/v1/diff.pb.h"
#include "server/analysis/statistics.h"

namespace gpubench::analysis {

constexpr double kPairedThreshold = 0.01;
constexpr double kStoredThreshold = 0.05;
// Without evidence of how much runs drift, only a change beyond this is believed.
constexpr double kDriftAllowance = 0.25;
// The fewest earlier runs that count as history, and the most that are used.
constexpr std::size_t kMinHistory = 10;
constexpr std::size_t kMaxHistory = 30;

// What is known of a comparison besides its two metrics.
struct Grounds {
  // Whether the two sides' rounds were measured interleaved, index by index.
  bool paired = false;
  // The caller's, which overrides the suite's for time and serves signals that have none.
  std::optional<double> threshold;
  // How many comparisons of the diff could fail the gate by chance.
  std::size_t comparisons = 1;
  // The metric's values in the runs up to the baseline, oldest first.
  Values history = {};
};

struct Judgement {
  // A time's change, with and without capping.
  struct Tail {
    double capped = 0;
    double uncapped = 0;
  };

  v1::MetricDiff diff;
  // Of the logarithm of current / baseline, where there is one.
  std::optional<Uncertainty> log_ratio;
  // Whether it is inconclusive only because drift between the runs could explain it.
  bool could_be_drift = false;
  // Set where the two lead to different verdicts.
  std::optional<Tail> tail;
};

// Whether a change in `metric` can fail a gate.
bool Gates(const v1::Metric& metric);

// Whether a build that took `before` seconds has become slow enough to fail a gate.
bool CompileTimeRegressed(double before, double now);

// Either metric may be null, but not both.
Judgement Judge(const v1::Metric* baseline, const v1::Metric* current, const Grounds& grounds);

// Improved, regressed or changed, for a metric that has really moved by `delta`.
v1::Verdict VerdictOfMove(v1::Better better, double delta);

}  // namespace gpubench::analysis
