#include "server/analysis/change_points.h"

#include <algorithm>
#include <cmath>

#include "server/analysis/verdict.h"

namespace gpubench::analysis {
namespace {

// The chance of finding a step in a series that has none.
constexpr double kAlpha = 0.002;
constexpr std::size_t kShortestLevel = 2;

// A median of three removes a single stray point, and leaves a step where it is.
std::vector<double> WithoutSpikes(Values values) {
  std::vector<double> smooth(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    smooth[i] = Median(values.subspan(std::clamp<std::size_t>(i, 1, values.size() - 2) - 1, 3));
  }
  return smooth;
}

// Splits a series into levels: first wherever that explains the most, then taking back each split
// that its new neighbours have made needless.
class Splitter {
 public:
  Splitter(Values series, double threshold) : series_(series), threshold_(threshold) {
    const std::vector<double> scaled = LogsIf(AllPositive(series), series);
    least_score_ = OfSeriesValue(scaled).HalfWidth(kAlpha / static_cast<double>(series.size()));
    smooth_ = WithoutSpikes(scaled);
  }

  // The index at which each level starts, and then the series' length.
  std::vector<std::size_t> Bounds() const {
    std::vector<std::size_t> bounds = {0};
    Split(0, series_.size(), bounds);
    for (std::size_t i = 1; i + 1 < bounds.size();) {
      if (IsStep(bounds[i - 1], bounds[i], bounds[i + 1])) {
        ++i;
      } else {
        bounds.erase(bounds.begin() + static_cast<std::ptrdiff_t>(i));
        i = 1;
      }
    }
    return bounds;
  }

  double Level(std::size_t begin, std::size_t end) const {
    return Median(series_.subspan(begin, end - begin));
  }

 private:
  // The difference between the two parts' means, in units of one value's noise times its t.
  double Score(std::size_t begin, std::size_t middle, std::size_t end) const {
    const Values left = Values(smooth_).subspan(begin, middle - begin);
    const Values right = Values(smooth_).subspan(middle, end - middle);
    return std::abs(Mean(right) - Mean(left)) /
           std::sqrt(1 / static_cast<double>(left.size()) + 1 / static_cast<double>(right.size()));
  }

  bool IsStep(std::size_t begin, std::size_t middle, std::size_t end) const {
    const double before = Level(begin, middle);
    return Score(begin, middle, end) > least_score_ &&
           std::abs(Level(middle, end) - before) > threshold_ * std::abs(before);
  }

  void Split(std::size_t begin, std::size_t end, std::vector<std::size_t>& bounds) const {
    const auto [low, high] = std::ranges::minmax(Values(smooth_).subspan(begin, end - begin));
    std::size_t best = 0;
    double best_score = -1;
    for (std::size_t middle = begin + kShortestLevel; middle + kShortestLevel <= end; ++middle) {
      const double score = Score(begin, middle, end);
      if (score > best_score) std::tie(best, best_score) = std::pair(middle, score);
    }
    // A short rise and fall in a long series scores little at either edge, but shows in the range.
    if (best == 0 || low == high ||
        (best_score <= least_score_ && high - low <= 2 * least_score_)) {
      bounds.push_back(end);
      return;
    }
    Split(begin, best, bounds);
    Split(best, end, bounds);
  }

  Values series_;
  double threshold_;
  double least_score_ = 0;
  std::vector<double> smooth_;
};

}  // namespace

std::vector<v1::ChangePoint> FindChangePoints(Values series, double threshold, v1::Better better) {
  if (series.size() < 2 * kShortestLevel) return {};
  const Splitter splitter(series, threshold);
  const std::vector<std::size_t> bounds = splitter.Bounds();
  std::vector<v1::ChangePoint> changes;
  for (std::size_t i = 1; i + 1 < bounds.size(); ++i) {
    v1::ChangePoint& change = changes.emplace_back();
    change.set_index(bounds[i]);
    change.set_before(splitter.Level(bounds[i - 1], bounds[i]));
    change.set_after(splitter.Level(bounds[i], bounds[i + 1]));
    const double delta = change.after() - change.before();
    if (change.before() != 0) change.set_change(delta / std::abs(change.before()));
    change.set_verdict(VerdictOfMove(better, delta));
  }
  return changes;
}

}  // namespace gpubench::analysis
