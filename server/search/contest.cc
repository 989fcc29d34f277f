#include "server/search/contest.h"

#include <algorithm>
#include <set>

#include "server/analysis/rounds.h"
#include "server/analysis/verdict.h"

namespace gpubench::search {
namespace {

// Each measurement but the last has changed the lead.
constexpr int kMostMeasurements = 4;

class Comparison {
 public:
  Comparison(const Measurement& all, std::optional<double> threshold)
      : all_(all), grounds_{.paired = true, .threshold = threshold, .comparisons = all.size()} {}

  v1::MetricDiff Of(std::size_t one, std::size_t against) const {
    return analysis::Judge(&all_[against].value(), &all_[one].value(), grounds_).diff;
  }

  // The best of those that are proved better than `leader`, or else that one.
  std::size_t Challenge(std::size_t leader) const {
    std::size_t best = leader;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (!all_[i] || Of(i, leader).verdict() != v1::VERDICT_IMPROVED) continue;
      if (analysis::VerdictOfMove(all_[i]->better(), Of(i, best).delta()) == v1::VERDICT_IMPROVED)
        best = i;
    }
    return best;
  }

 private:
  const Measurement& all_;
  const analysis::Grounds grounds_;
};

}  // namespace

std::optional<Standing> Confirm(const std::function<Measurement()>& measure,
                                std::optional<double> threshold) {
  Standing standing;
  std::set<std::size_t> failed;
  for (int count = 1;; ++count) {
    Measurement& all = standing.last = measure();
    // What has been wrong once cannot win.
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!all[i]) failed.insert(i);
      if (failed.contains(i)) all[i].reset();
    }
    if (failed.size() == all.size()) return std::nullopt;
    if (!all[standing.winner])
      standing.winner =
          std::ranges::find_if(all, [](const auto& one) { return one.has_value(); }) - all.begin();
    const std::size_t best = Comparison(all, threshold).Challenge(standing.winner);
    if (best == standing.winner || count == kMostMeasurements) break;
    standing.winner = best;
  }
  const Comparison comparison(standing.last, threshold);
  for (std::size_t i = 0; i < standing.last.size(); ++i) {
    standing.ties.push_back(standing.last[i] &&
                            comparison.Of(i, standing.winner).verdict() != v1::VERDICT_REGRESSED);
  }
  if (standing.winner != 0 && standing.last[0])
    standing.against_first = comparison.Of(standing.winner, 0);
  return standing;
}

Measurement Pooled(const std::function<Measurement()>& measure) {
  constexpr int kEnoughRounds = 30;
  constexpr int kMostJoined = 10;
  const auto is_rough = [](const std::optional<v1::Metric>& metric) {
    return metric && metric->kind() == v1::METRIC_KIND_SIGNAL && !metric->exact() &&
           metric->rounds_size() < kEnoughRounds;
  };
  Measurement all = measure();
  for (int count = 1; count < kMostJoined && std::ranges::any_of(all, is_rough); ++count) {
    const Measurement more = measure();
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::optional<v1::Metric>& metric = all[i];
      const std::optional<v1::Metric>& next = more[i];
      if (!metric || !next) {
        metric.reset();
        continue;
      }
      std::vector<double> rounds(metric->rounds().begin(), metric->rounds().end());
      rounds.insert(rounds.end(), next->rounds().begin(), next->rounds().end());
      metric->set_exact(metric->exact() && next->exact() && metric->value() == next->value());
      metric->clear_rounds();
      analysis::Summarize(rounds, *metric);
    }
  }
  return all;
}

}  // namespace gpubench::search
