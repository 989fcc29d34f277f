#include "server/analysis/repeats.h"

#include <algorithm>

namespace gpubench::analysis {
namespace {

constexpr double kClearRatio = 1.15;
// If noise alone makes one pair in five show a difference, it makes that many do so before the
// third that does not less than 5 times in a million.
constexpr int kShowingPairs = 10;
constexpr int kOtherPairs = 3;

}  // namespace

bool IsRepeatFaster(const FirstAndRepeat& pair, Seconds floor) {
  return pair.first > kClearRatio * pair.repeat + floor;
}

std::optional<bool> AreRepeatsFaster(std::span<const FirstAndRepeat> pairs, Seconds floor,
                                     bool is_costly) {
  const auto showing = std::ranges::count_if(
      pairs, [&](const FirstAndRepeat& pair) { return IsRepeatFaster(pair, floor); });
  if (showing >= kShowingPairs) return true;
  if (std::ssize(pairs) - showing >= (is_costly ? 1 : kOtherPairs)) return false;
  return std::nullopt;
}

bool IsFarSlower(Seconds first, Seconds reported, const Likeness& likeness) {
  const Seconds slack(likeness.are_rounds_warm || likeness.is_timed_on_host ? 200e-6 : 10e-6);
  return first > (likeness.are_rounds_warm ? 4 : 2) * reported + slack;
}

}  // namespace gpubench::analysis
