#include "server/suite/tuning_space.h"

#include <algorithm>
#include <set>

#include "proto/common/text.h"
#include "server/suite/case_maker.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

std::uint32_t PlaceIn(const Axis& axis, const AxisValue& value) {
  return std::ranges::find(axis.values, value.text, &AxisValue::text) - axis.values.begin();
}

}  // namespace

double CountPoints(const Space& space) {
  double size = std::max(static_cast<double>(space.listed.size()), 1.0);
  for (const Axis& axis : space.axes) size *= static_cast<double>(axis.values.size());
  return size;
}

std::optional<Point> TuningNamed(const std::string& name, const Space& space) {
  Point point;
  for (const std::string& setting : Split(name, ',')) {
    const std::vector<std::string> sides = Split(setting, '=');
    if (sides.size() != 2 || !HasAxis(space, sides[0])) return std::nullopt;
    point[sides[0]] = AxisValueOf(sides[1]);
  }
  return point.size() == AxisNames(space).size() ? std::optional(point) : std::nullopt;
}

TuningSpace::TuningSpace(const KernelSpec& kernel, const SelectedVariant& variant, Point shape,
                         const v1::Device& device)
    : kernel_(kernel),
      variant_(*variant.spec),
      shape_(std::move(shape)),
      device_(device),
      axes_(AllAxes(variant.tunings)) {
  for (Axis& axis : axes_) {
    std::set<std::string> seen;
    std::erase_if(axis.values,
                  [&](const AxisValue& value) { return !seen.insert(value.text).second; });
    search::Axis& numbers = numbers_.axes.emplace_back();
    for (const AxisValue& value : axis.values) {
      const double* number = std::get_if<double>(&value.value);
      numbers.push_back(number != nullptr ? std::optional(*number) : std::nullopt);
    }
  }
  for (const Point& point : Distinct(variant.tunings.listed)) {
    search::Point& places = listed_.emplace_back();
    for (const auto& [name, value] : point) places.push_back(PlaceIn(axes_[places.size()], value));
  }
  if (listed_.empty()) listed_.emplace_back();
  numbers_.size = static_cast<double>(listed_.size());
  for (std::size_t i = listed_[0].size(); i < axes_.size(); ++i)
    numbers_.size *= static_cast<double>(axes_[i].values.size());
  numbers_.at = std::bind_front(&TuningSpace::At, this);
  numbers_.allows = std::bind_front(&TuningSpace::Allows, this);
  numbers_.draw = [this](std::mt19937_64& random) {
    search::Point point = listed_[random() % listed_.size()];
    while (point.size() < axes_.size())
      point.push_back(random() % axes_[point.size()].values.size());
    return point;
  };
}

// As in a sweep, the last axis changes fastest.
search::Point TuningSpace::At(std::uint64_t number) const {
  search::Point point(axes_.size());
  for (std::size_t i = axes_.size(); i-- > listed_[0].size(); number /= axes_[i].values.size())
    point[i] = number % axes_[i].values.size();
  std::ranges::copy(listed_.at(number), point.begin());
  return point;
}

Point TuningSpace::TuningAt(const search::Point& point) const {
  Point tuning;
  for (std::size_t i = 0; i < axes_.size(); ++i) tuning[axes_[i].name] = axes_[i].values[point[i]];
  return tuning;
}

bool TuningSpace::Allows(const search::Point& point) const {
  const auto starts_it = [&](const search::Point& start) {
    return std::equal(start.begin(), start.end(), point.begin());
  };
  if (std::ranges::none_of(listed_, starts_it)) return false;
  const Scope scope(kernel_, device_, Join(TuningAt(point), shape_));
  const auto holds = [&](const Expression& where) { return scope.Number(where) != 0; };
  if (!std::ranges::all_of(variant_.where, holds)) return false;
  try {
    return WhyUnlaunchable(variant_, scope).empty();
  } catch (const Error&) {
    // Its trial fails, with this message.
    return true;
  }
}

std::optional<search::Point> TuningSpace::Find(const std::string& name) const {
  const std::optional<Point> tuning = TuningNamed(name, {.axes = axes_});
  if (!tuning) return std::nullopt;
  search::Point point;
  for (const Axis& axis : axes_) {
    if (point.emplace_back(PlaceIn(axis, tuning->at(axis.name))) == axis.values.size())
      return std::nullopt;
  }
  return Allows(point) ? std::optional(point) : std::nullopt;
}

std::optional<search::Point> TuningSpace::First() const {
  constexpr std::uint64_t kMostInOrder = 50'000;
  constexpr std::uint64_t kMostDraws = 500'000;
  std::seed_seq same_each_time;
  std::mt19937_64 random(same_each_time);
  const bool is_large = numbers_.size > kMostInOrder;
  const std::uint64_t tries = is_large ? kMostDraws : static_cast<std::uint64_t>(numbers_.size);
  for (std::uint64_t i = 0; i < tries; ++i) {
    search::Point point = i < kMostInOrder ? At(i) : numbers_.draw(random);
    if (Allows(point)) return point;
  }
  return std::nullopt;
}

}  // namespace gpubench::suite
