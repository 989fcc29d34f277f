// Chooses the tunings to try, from the costs of those that were tried. It knows nothing of kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "server/search/model.h"

namespace gpubench::search {

// The daemon measures so many trials together.
inline constexpr std::size_t kBatch = 2;

enum class Strategy : std::uint8_t { kModel, kRandom };

// The same seed and the same costs give the same choices.
class Search {
 public:
  // `space` must outlive it.
  Search(const Space& space, Strategy strategy, std::uint64_t seed);

  // Makes the point the next choice after those that were suggested before, if it is allowed and
  // has not been chosen.
  void Suggest(const Point& point);

  // A point that has not been chosen before. Its cost need not be told before the next call. Empty
  // if no other is left or, in a large space, can be found.
  std::optional<Point> Next();

  // Lower is better. A point that has failed has no cost. It need not have come from Next().
  void Tell(const Point& point, std::optional<double> cost);

 private:
  std::optional<Point> Choose();
  // Up to `count` different new points, at random, or as many as a bounded effort finds.
  std::vector<Point> Sample(std::size_t count);
  // The new points that differ from `point` in one axis, and some that differ in two.
  void AddNeighbours(const Point& point, std::vector<Point>& points);
  bool IsNew(const Point& point) const;
  std::optional<Point> MostPromising();

  const Space& space_;
  const Strategy strategy_;
  std::mt19937_64 random_;
  // Allowed points: all of a small space, and of a large one those that were drawn so far.
  std::vector<Point> pool_;
  const bool is_listed_;
  std::vector<Point> suggested_;
  std::set<Point> chosen_;
  std::vector<Point> pending_;
  // Best first.
  std::vector<Trial> told_;
};

}  // namespace gpubench::search
