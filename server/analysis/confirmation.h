// When a change in time is believed. One process can be faster than another with the same code, so
// a change must have been seen in more than one.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "server/analysis/verdict.h"

namespace gpubench::analysis {

// What one measurement of a pair has shown. A verdict that is no change is left unspecified.
struct Finding {
  // As if it were the diff's only comparison, and as one of the most that the diff may have. The
  // diff's own verdict lies between these two.
  v1::Verdict alone = v1::VERDICT_UNSPECIFIED;
  v1::Verdict among_all = v1::VERDICT_UNSPECIFIED;
  // Whether each round had new processes.
  bool has_many_processes = false;

  bool operator==(const Finding&) const = default;
};

Finding FindingOf(const v1::Metric& baseline, const v1::Metric& current, Grounds grounds);

// Whether one side is surely over 25% slower than the other, which an address layout does not
// explain.
bool IsLargeChange(const v1::MetricDiff& diff);

// Whether a few short rounds of other processes bear `first` out, which is a large change or
// `unchanged`.
bool RoundsAgreeWith(const v1::MetricDiff& first, const v1::Metric& baseline,
                     const v1::Metric& current);

// Of a pair's one or more measurements, the index of the one that stands. Empty: measure it again.
// Three are always enough.
std::optional<std::size_t> StandingMeasurement(std::span<const Finding> findings);

}  // namespace gpubench::analysis
