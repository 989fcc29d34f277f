#include "server/analysis/confirmation.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace gpubench::analysis {
namespace {

constexpr double kLargeRatio = 1.25;

}  // namespace

Finding FindingOf(const v1::Metric& baseline, const v1::Metric& current, Grounds grounds) {
  const auto change = [&](std::size_t comparisons) {
    grounds.comparisons = comparisons;
    const v1::Verdict verdict = Judge(&baseline, &current, grounds).diff.verdict();
    return verdict == v1::VERDICT_REGRESSED || verdict == v1::VERDICT_IMPROVED
               ? verdict
               : v1::VERDICT_UNSPECIFIED;
  };
  const v1::Verdict among_all = change(grounds.comparisons);
  return {.alone = change(1), .among_all = among_all};
}

bool IsLargeChange(const v1::MetricDiff& diff) {
  return (diff.verdict() == v1::VERDICT_REGRESSED && 1 + diff.interval().low() > kLargeRatio) ||
         (diff.verdict() == v1::VERDICT_IMPROVED && 1 + diff.interval().high() < 1 / kLargeRatio);
}

bool RoundsAgreeWith(const v1::MetricDiff& first, const v1::Metric& baseline,
                     const v1::Metric& current) {
  const bool is_faster = first.verdict() == v1::VERDICT_IMPROVED;
  std::vector<double> ratios(std::min(baseline.rounds_size(), current.rounds_size()));
  for (int i = 0; i < std::ssize(ratios); ++i)
    ratios[i] = std::pow(current.rounds(i) / baseline.rounds(i), is_faster ? -1 : 1);
  std::ranges::sort(ratios);
  const double middle = ratios.at(ratios.size() / 2);
  if (first.verdict() == v1::VERDICT_UNCHANGED) return std::abs(middle - 1) <= first.threshold();
  // One short round is noisy, so the least may be well below a large change.
  constexpr double kPlainRatio = 1.1;
  return middle > kLargeRatio && ratios.front() > std::max(kPlainRatio, 1 + first.threshold());
}

std::optional<std::size_t> StandingMeasurement(std::span<const Finding> findings) {
  const std::size_t last = findings.size() - 1;
  if (findings[last].has_many_processes) return last;
  if (last == 0) return findings[0] == Finding() ? std::optional(last) : std::nullopt;
  if (last == 1) return findings[0] == findings[1] ? std::optional(last) : std::nullopt;
  // Of three, the latest that another agrees with. If all differ, one of them shows no change.
  for (const std::size_t i : {last, last - 1}) {
    if (std::ranges::count(findings, findings[i].alone, &Finding::alone) > 1) return i;
  }
  return std::ranges::find(findings, v1::VERDICT_UNSPECIFIED, &Finding::alone) - findings.begin();
}

}  // namespace gpubench::analysis
