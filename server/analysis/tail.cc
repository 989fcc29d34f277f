#include "server/analysis/tail.h"

#include <algorithm>
#include <limits>

namespace gpubench::analysis {

double SteadyTail(Values samples, double typical) {
  constexpr std::size_t kParts = 4;
  constexpr std::size_t kLeastSamples = 4 * kParts;
  if (samples.size() < kLeastSamples || typical <= 0) return 1;
  const std::size_t size = samples.size() / kParts;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t part = 0; part < kParts; ++part)
    least = std::min(least, Mean(samples.subspan(part * size, size)));
  return std::max(1.0, least / typical);
}

bool IsOwnTail(double factor, double references_factor) {
  // The square allows for the machine not disturbing two cases quite alike.
  return factor >= 1.5 * references_factor * references_factor;
}

std::size_t SamplesToHoldTail(Values samples) {
  const double mean = Mean(samples);
  const auto slow = std::ranges::count_if(samples, [&](double sample) { return sample > mean; });
  return 3 * samples.size() / std::max<std::size_t>(slow, 1);
}

}  // namespace gpubench::analysis
