#include "server/analysis/stopping.h"

#include <algorithm>
#include <cmath>

namespace gpubench::analysis {
namespace {

double HalfWidth(const v1::Interval& interval) { return (interval.high() - interval.low()) / 2; }

bool Exhausted(const v1::Metric& time, Seconds spent, const Budget& budget) {
  return spent >= budget.time || time.rounds_size() >= kMaxRounds;
}

}  // namespace

std::optional<v1::StopReason> ShouldStop(const v1::Metric& time, Seconds spent,
                                         const Budget& budget) {
  if (time.rounds_size() < kMinRounds) return std::nullopt;
  const double threshold = time.has_threshold() ? time.threshold() : kPairedThreshold;
  const double wanted = budget.precision ? *budget.precision * time.value()
                                         : std::max(threshold * time.value(), time.floor()) / 2;
  if (HalfWidth(time.interval()) <= wanted) return v1::STOP_REASON_PRECISE;
  return Exhausted(time, spent, budget) ? std::optional(v1::STOP_REASON_BUDGET) : std::nullopt;
}

std::optional<v1::StopReason> ShouldStop(const v1::Metric& baseline, const v1::Metric& current,
                                         const Grounds& grounds, Seconds spent,
                                         const Budget& budget) {
  if (current.rounds_size() < kMinRounds) return std::nullopt;
  const v1::MetricDiff diff = Judge(&baseline, &current, grounds).diff;
  const bool decided = diff.verdict() != v1::VERDICT_INCONCLUSIVE;
  const bool precise =
      HalfWidth(diff.interval()) <= budget.precision.value_or(diff.threshold() / 2);
  if (decided && precise) return v1::STOP_REASON_PRECISE;
  const bool looks_changed = !decided && std::abs(diff.change()) > diff.threshold();
  const bool goes_on =
      looks_changed ? current.rounds_size() < kMaxRounds : !Exhausted(current, spent, budget);
  return goes_on ? std::nullopt : std::optional(v1::STOP_REASON_BUDGET);
}

std::optional<v1::StopReason> ShouldStopConfirming(const v1::Metric& baseline,
                                                   const v1::Metric& current,
                                                   const Grounds& grounds, Seconds spent,
                                                   const Budget& budget) {
  const int rounds = current.rounds_size();
  if (rounds < kMinProcesses) return std::nullopt;
  const v1::MetricDiff diff = Judge(&baseline, &current, grounds).diff;
  if (diff.verdict() != v1::VERDICT_INCONCLUSIVE) {
    const bool precise = !budget.precision || HalfWidth(diff.interval()) <= *budget.precision;
    return precise ? v1::STOP_REASON_PRECISE : v1::STOP_REASON_BUDGET;
  }
  const bool has_time =
      rounds < kUsualProcesses || (rounds < kMaxRounds && spent < kProcessBudgets * budget.time);
  const bool looks_changed = std::abs(diff.change()) > diff.threshold();
  // One disturbed round of three can put the estimate anywhere.
  constexpr double kVague = 0.1;
  const bool is_vague = HalfWidth(diff.interval()) > std::max(kVague, diff.threshold());
  return has_time && (looks_changed || is_vague) ? std::nullopt
                                                 : std::optional(v1::STOP_REASON_BUDGET);
}

bool IsPromising(const v1::MetricDiff& diff) {
  return std::abs(diff.change()) - diff.threshold() > HalfWidth(diff.interval()) / 2;
}

bool IsBeaten(const v1::Metric& time, Seconds best) {
  constexpr int kFewRounds = 3;
  // `best` is of another moment, so this leaves room for drift.
  constexpr double kClearRatio = 1.1;
  return time.rounds_size() >= kFewRounds &&
         std::ranges::min(time.rounds()) > kClearRatio * best.count();
}

}  // namespace gpubench::analysis
