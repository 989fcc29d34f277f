#include "server/web/pages/distribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "proto/common/quantity.h"
#include "server/analysis/rounds.h"

namespace gpubench::web {
namespace {

// Sorted.
std::vector<double> SamplesOf(const v1::CaseResult& result) {
  std::vector<double> samples;
  for (const v1::Turn& turn : result.turns())
    samples.insert(samples.end(), turn.seconds().begin(), turn.seconds().end());
  const v1::Metric* time = analysis::FindMetric(result, "time");
  if (samples.empty() && time != nullptr)
    samples.assign(time->rounds().begin(), time->rounds().end());
  std::erase_if(samples, [](double sample) { return !std::isfinite(sample); });
  std::ranges::sort(samples);
  return samples;
}

// One sample that the system interrupted would otherwise squeeze all others into one bin.
double UpperEnd(const std::vector<double>& sorted) {
  const std::size_t count = sorted.size();
  const double spread = sorted[3 * count / 4] - sorted[count / 4];
  return std::min(sorted.back(),
                  std::max(sorted[count * 19 / 20], sorted[3 * count / 4] + 3 * spread));
}

}  // namespace

std::optional<Chart> Distributions(const v1::CaseResult& baseline, const v1::CaseResult& current) {
  const std::array sides = {SamplesOf(baseline), SamplesOf(current)};
  const std::size_t fewest = std::min(sides[0].size(), sides[1].size());
  if (fewest < 2) return std::nullopt;
  const double least = std::min(sides[0][0], sides[1][0]);
  const double most = std::max(UpperEnd(sides[0]), UpperEnd(sides[1]));
  const int bins = std::clamp(static_cast<int>(4 * std::sqrt(fewest)), 16, 60);
  const double width = std::max({most - least, std::abs(least) * 1e-3, 1e-15}) / (bins - 1);

  Chart chart{.title = current.name(),
              .x = {"time", "s"},
              .y = {.title = "share of samples", .unit = "fraction", .from_zero = true}};
  for (std::size_t side = 0; side < sides.size(); ++side) {
    const std::vector<double>& samples = sides[side];
    const auto below = [&](int bin) {
      return std::ranges::lower_bound(samples, least + (bin - 0.5) * width) - samples.begin();
    };
    const auto beyond = std::ssize(samples) - below(bins);
    Series& series = chart.series.emplace_back(
        Series{fmt::format("{}: {} samples{}", side == 0 ? "baseline" : "current", samples.size(),
                           beyond > 0 ? fmt::format(", {} off the chart", beyond) : ""),
               Series::Kind::kSteps, side});
    for (int bin = -1; bin <= bins; ++bin) {
      const double x = least + bin * width;
      const auto count = bin == bins ? 0 : below(bin + 1) - below(bin);
      series.points.push_back(
          {.x = x,
           .y = static_cast<double>(count) / static_cast<double>(samples.size()),
           .tip = fmt::format("{} near {}", count, Quantity(x, "s"))});
    }
  }
  return chart;
}

}  // namespace gpubench::web
