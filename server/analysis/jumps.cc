#include "server/analysis/jumps.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "server/analysis/verdict.h"

namespace gpubench::analysis {
namespace {

// A jump has gone again after at most this many runs.
constexpr std::size_t kLongestJump = 3;
// Fewer may be real regressions that were reverted.
constexpr std::size_t kFewestRuns = 3;
// A jump is this many times its case's median step, so that a case that is merely noisy has none.
constexpr double kLeastSteps = 10;
// The next jump may be a little larger than those seen so far.
constexpr double kHeadroom = 1.2;

// How far each value is from the one before.
std::vector<double> StepsOf(Values series) {
  std::vector<double> steps(series.size() - 1);
  for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = std::abs(series[i + 1] - series[i]);
  return steps;
}

// Raises the entries of `by_run` to the logarithms of the series' jumps. A step across a gap is no
// jump, since it is not known which run took it.
void AddJumps(Values series, std::vector<double>& by_run) {
  if (!AllPositive(WithoutGaps(series)) || series.empty()) return;
  const std::vector<double> logs = LogsIf(true, series);
  const std::vector<double> steps = StepsOf(logs);
  const std::vector<double> known_steps = WithoutGaps(steps);
  if (known_steps.size() + 1 < 2 * kLongestJump) return;
  const double least = kLeastSteps * Median(known_steps);
  by_run.resize(std::max(by_run.size(), steps.size()));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (std::isnan(steps[i]) || steps[i] <= least || steps[i] >= std::log1p(kDriftAllowance))
      continue;
    const Values later =
        Values(logs).subspan(i + 2).first(std::min(kLongestJump, logs.size() - i - 2));
    const auto is_back = [&](double value) { return std::abs(value - logs[i]) < steps[i] / 3; };
    const auto back = std::ranges::find_if(later, is_back);
    if (back == later.end()) continue;
    by_run[i] = std::max(by_run[i], steps[i]);
    // The step back is no jump of its own.
    i += 1 + (back - later.begin());
  }
}

}  // namespace

std::vector<double> WithoutGaps(Values series) {
  std::vector<double> values(series.begin(), series.end());
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

double LargestJump(const History& history, const std::string& metric) {
  std::vector<double> by_run(kFewestRuns);
  for (const auto& [name, metrics] : history) {
    if (const auto series = metrics.find(metric); series != metrics.end())
      AddJumps(series->second, by_run);
  }
  std::ranges::sort(by_run, std::greater());
  return std::min(std::exp(kHeadroom * by_run[kFewestRuns - 1]), 1 + kDriftAllowance);
}

std::vector<double> WithoutJumps(double factor, Values series) {
  std::vector<double> calm(series.begin(), series.end());
  if (series.size() < 2 || !AllPositive(series)) return calm;
  const std::vector<double> steps = StepsOf(LogsIf(true, series));
  std::vector<double> sorted = steps;
  std::ranges::sort(sorted);
  // Not the median, since half of a case's steps may be jumps.
  const double least = kLeastSteps * sorted[sorted.size() / 3];
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const bool is_jump = steps[i] > least && steps[i] < std::log(factor);
    calm[i + 1] = is_jump ? calm[i] : calm[i] * series[i + 1] / series[i];
  }
  return calm;
}

bool CouldBeJump(double factor, Values history, double baseline, double current) {
  const auto are_near = [&](double a, double b) {
    return a > 0 && b > 0 && a < factor * b && b < factor * a;
  };
  // The baseline may itself be a jump, which would hide that much of a real change.
  return are_near(baseline, current) &&
         std::ranges::all_of(history.last(std::min(history.size(), kLongestJump)),
                             [&](double earlier) {
                               return !are_near(earlier, baseline) || are_near(earlier, current);
                             });
}

}  // namespace gpubench::analysis
