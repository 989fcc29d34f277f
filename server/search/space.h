// The tunings that a search chooses among, as plain numbers.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <vector>

namespace gpubench::search {

// For each axis, the place of a value in that axis's list.
using Point = std::vector<std::uint32_t>;

// Words have no number.
using Axis = std::vector<std::optional<double>>;

// Zero counts as one. An axis of two values is a switch, and has none.
inline bool IsPowerOfTwo(const Axis& axis, std::size_t place) {
  int exponent = 0;
  const double value = axis[place].value_or(-1);
  return axis.size() > 2 && (value == 0 || std::frexp(value, &exponent) == 0.5);
}

struct Space {
  std::vector<Axis> axes;
  // How many points there are before `allows`. It may be far too many to list.
  double size = 0;
  // One of those, by its number. The space is listed only if it is small.
  std::function<Point(std::uint64_t number)> at;
  // One of those, at random.
  std::function<Point(std::mt19937_64&)> draw;
  // Whether any combination of the axes' values may be tried.
  std::function<bool(const Point&)> allows;
};

}  // namespace gpubench::search
