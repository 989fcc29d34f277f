// A Gaussian process over a space's points.
#pragma once

#include <span>
#include <vector>

#include "server/search/space.h"

namespace gpubench::search {

// A point with its cost, which is infinite for a failure.
using Trial = std::pair<double, Point>;

// For each candidate, the expected improvement on the best of `best_first`.
//
// The model learns only from the order of the costs, so that a failure, or a tuning that is 100
// times too slow, does not hide the differences among the good ones. The points in `pending` are
// taken to turn out as predicted, which makes their neighbours less attractive.
std::vector<double> Promise(const std::vector<Axis>& axes, std::span<const Trial> best_first,
                            std::span<const Point> pending, std::span<const Point> candidates);

}  // namespace gpubench::search
