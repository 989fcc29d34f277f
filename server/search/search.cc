#include "server/search/search.h"

#include <algorithm>
#include <limits>

namespace gpubench::search {
namespace {

constexpr double kMostListed = 50'000;
// The model has nothing to say before so many costs are known.
constexpr std::size_t kFirstRandom = 8;
constexpr std::size_t kFirstCandidates = 100;
constexpr double kPowersOdds = 30;
// These bound the time of a choice.
constexpr std::size_t kMostModelled = 160;
constexpr std::size_t kRandomCandidates = 1000;
constexpr std::size_t kDraws = 1500;
constexpr std::size_t kDrawsForOne = 1'000'000;
constexpr std::size_t kMostNeighbours = 120;
constexpr std::size_t kBestTrials = 4;
constexpr int kClimbs = 4;

}  // namespace

Search::Search(const Space& space, Strategy strategy, std::uint64_t seed)
    : space_(space), strategy_(strategy), random_(seed), is_listed_(space.size <= kMostListed) {
  for (std::uint64_t i = 0; is_listed_ && static_cast<double>(i) < space.size; ++i) {
    if (Point point = space.at(i); space.allows(point)) pool_.push_back(std::move(point));
  }
}

bool Search::IsNew(const Point& point) const {
  return !chosen_.contains(point) && space_.allows(point);
}

void Search::Suggest(const Point& point) { suggested_.insert(suggested_.begin(), point); }

std::optional<Point> Search::Next() {
  std::optional<Point> point = Choose();
  if (point) pending_.push_back(*chosen_.insert(*point).first);
  return point;
}

void Search::Tell(const Point& point, std::optional<double> cost) {
  chosen_.insert(point);
  std::erase(pending_, point);
  const std::pair told(cost.value_or(std::numeric_limits<double>::infinity()), point);
  told_.insert(std::ranges::upper_bound(told_, told), told);
}

std::optional<Point> Search::Choose() {
  for (; !suggested_.empty(); suggested_.pop_back()) {
    if (IsNew(suggested_.back())) return suggested_.back();
  }
  const bool has_model = strategy_ == Strategy::kModel && told_.size() >= kFirstRandom &&
                         told_.front().first != told_.back().first;
  if (has_model) return MostPromising();
  const std::vector<Point> sample = Sample(strategy_ == Strategy::kModel ? kFirstCandidates : 1);
  if (sample.empty()) return std::nullopt;
  // Processors favour powers of two, so the first trials mostly have those.
  std::vector<double> odds;
  for (const Point& point : sample) {
    double& own = odds.emplace_back(1);
    for (std::size_t axis = 0; axis < point.size(); ++axis)
      own *= IsPowerOfTwo(space_.axes[axis], point[axis]) ? kPowersOdds : 1;
  }
  return sample[std::discrete_distribution<std::size_t>(odds.begin(), odds.end())(random_)];
}

std::vector<Point> Search::Sample(std::size_t count) {
  const auto draw = [&](std::size_t most, std::size_t wanted) {
    for (std::size_t i = 0; i < most && !is_listed_ && wanted > 0; ++i) {
      Point point = space_.draw(random_);
      if (!IsNew(point)) continue;
      pool_.push_back(std::move(point));
      --wanted;
    }
  };
  draw(kDraws, count);
  std::vector<Point> sample;
  while (sample.size() < count) {
    if (pool_.empty()) draw(kDrawsForOne, 1);
    if (sample.size() == pool_.size()) break;
    // The sample so far is at the pool's front.
    const std::size_t place = sample.size() + random_() % (pool_.size() - sample.size());
    if (chosen_.contains(pool_[place])) {
      std::swap(pool_[place], pool_.back());
      pool_.pop_back();
    } else {
      std::swap(pool_[place], pool_[sample.size()]);
      sample.push_back(pool_[sample.size()]);
    }
  }
  return sample;
}

void Search::AddNeighbours(const Point& point, std::vector<Point>& points) {
  const auto move = [&](Point& moved) {
    const std::size_t axis = random_() % moved.size();
    moved[axis] = random_() % space_.axes[axis].size();
  };
  std::vector<Point> near;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    for (std::uint32_t value = 0; value < space_.axes[axis].size(); ++value)
      near.emplace_back(point)[axis] = value;
  }
  std::ranges::shuffle(near, random_);
  near.resize(std::min(near.size(), kMostNeighbours));
  // A `where` often ties two axes together, so that neither can change alone.
  for (std::size_t i = 0; i < kMostNeighbours / 2; ++i) {
    move(near.emplace_back(point));
    move(near.back());
  }
  std::ranges::copy_if(near, std::back_inserter(points),
                       [&](const Point& one) { return IsNew(one); });
}

// Takes the best of random points and of the best trials' neighbours, and climbs on from that.
std::optional<Point> Search::MostPromising() {
  // Of very many trials, the model gets the best, and as many that are spread over the rest.
  std::vector<Trial> modelled = told_;
  for (std::size_t i = 0, half = kMostModelled / 2; told_.size() > kMostModelled && i < half; ++i)
    modelled[half + i] = told_[half + i * (told_.size() - half) / half];
  modelled.resize(std::min(modelled.size(), kMostModelled));
  std::vector<Point> candidates;
  for (std::size_t i = 0; i < kBestTrials; ++i) AddNeighbours(told_[i].second, candidates);
  std::ranges::move(Sample(kRandomCandidates), std::back_inserter(candidates));
  std::optional<Point> best;
  double most = -1;
  for (int climb = 0; climb < kClimbs && !candidates.empty(); ++climb) {
    const std::vector<double> promise = Promise(space_.axes, modelled, pending_, candidates);
    const auto top = std::ranges::max_element(promise);
    if (*top <= most) break;
    most = *top;
    best = candidates[top - promise.begin()];
    candidates.clear();
    AddNeighbours(*best, candidates);
  }
  return best;
}

}  // namespace gpubench::search
