#include "server/analysis/rounds.h"

#include <algorithm>
#include <cmath>

namespace gpubench::analysis {

RoundValue ValueOfRound(Values samples, double tick) {
  // The slack keeps rounding from capping a sample that is exactly two ticks up.
  const double cap = Median(samples) + std::max(2 * tick, 5 * ScaledMad(samples)) * (1 + 1e-3);
  RoundValue value;
  for (const double sample : samples) {
    value.mean += std::min(sample, cap) / static_cast<double>(samples.size());
    if (sample > cap) ++value.capped;
  }
  return value;
}

void Summarize(Values rounds, v1::Metric& metric) {
  const bool geometric = AllPositive(rounds);
  const bool constant = std::ranges::min(rounds) == std::ranges::max(rounds);
  const std::vector<double> scaled = LogsIf(geometric, rounds);
  const auto at = [&, mean = Mean(scaled)](double offset) {
    if (constant) return rounds[0];
    return geometric ? std::exp(mean + offset) : mean + offset;
  };
  metric.set_value(at(0));
  if (rounds.size() < 2) return;
  const double half_width = OfMean(scaled).HalfWidth();
  metric.mutable_interval()->set_low(at(-half_width));
  metric.mutable_interval()->set_high(at(half_width));
  metric.mutable_rounds()->Assign(rounds.begin(), rounds.end());
}

void SetSummary(std::uint32_t rounds, double deviation, v1::Metric& metric) {
  metric.set_summarized_rounds(rounds);
  metric.set_standard_error(deviation / std::sqrt(rounds));
  const double half_width = Uncertainty{metric.standard_error(), rounds - 1.0}.HalfWidth();
  metric.mutable_interval()->set_low(metric.value() - half_width);
  metric.mutable_interval()->set_high(metric.value() + half_width);
}

std::optional<Uncertainty> UncertaintyOf(const v1::Metric& metric, bool relative) {
  if (metric.rounds_size() > 1) return OfMean(LogsIf(relative, RoundsOf(metric)));
  if (metric.summarized_rounds() < 2) return std::nullopt;
  return Uncertainty{metric.standard_error() / (relative ? metric.value() : 1),
                     metric.summarized_rounds() - 1.0};
}

const v1::Metric* FindMetric(const v1::CaseResult& result, std::string_view name) {
  const auto metric = std::ranges::find(result.metrics(), name, &v1::Metric::name);
  return metric == result.metrics().end() ? nullptr : &*metric;
}

}  // namespace gpubench::analysis
