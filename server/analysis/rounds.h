// From samples to a round's value, and from rounds to a metric.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "gpubench/v1/result.pb.h"
#include "server/analysis/statistics.h"

namespace gpubench::analysis {

struct RoundValue {
  double mean = 0;
  // How many samples were above the cap.
  std::size_t capped = 0;
};

// The mean of one or more samples, each capped at their median plus the larger of two ticks and
// five scaled MADs. A median would tie from round to round on a timer that counts in ticks, and so
// claim a precision that is not there.
RoundValue ValueOfRound(Values samples, double tick);

// Sets the value, interval and rounds of `metric` from one or more rounds. The value is their
// geometric mean, so that the ratio of two values is what their paired rounds give; where a round
// is not positive, it is the plain mean.
void Summarize(Values rounds, v1::Metric& metric);

// For a metric whose value is the mean of two or more rounds that are known only by their number
// and their standard deviation. Sets its interval.
void SetSummary(std::uint32_t rounds, double deviation, v1::Metric& metric);

// Of the metric's value or, if `relative`, of its logarithm. Empty if it is a single observation.
std::optional<Uncertainty> UncertaintyOf(const v1::Metric& metric, bool relative);

inline Values RoundsOf(const v1::Metric& metric) {
  return {metric.rounds().data(), static_cast<std::size_t>(metric.rounds_size())};
}

// Null if the case has no metric of that name.
const v1::Metric* FindMetric(const v1::CaseResult& result, std::string_view name);

}  // namespace gpubench::analysis
