#include "server/suite/space.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace gpubench::suite {

AxisValue AxisValueOf(const std::string& text) {
  if (const std::optional<double> number = ParseNumber(text)) return {ToText(*number), *number};
  if (text == "true" || text == "false") return {text, text == "true" ? 1.0 : 0.0};
  const auto unfit = [](unsigned char c) {
    return std::iscntrl(c) != 0 || c == '/' || c == ',' || c == '=';
  };
  if (text.empty() || text.size() > 100 || std::ranges::any_of(text, unfit)) {
    throw Invalid(R"(an axis value is part of a case's name: 1 to 100 characters, without "/,=".)");
  }
  return {text, text};
}

std::vector<Axis> AllAxes(const Space& space) {
  std::vector<Axis> axes;
  if (!space.listed.empty()) {
    for (const auto& [name, first] : space.listed[0]) {
      Axis& axis = axes.emplace_back(Axis{.name = name});
      std::set<std::string> seen;
      for (const Point& point : space.listed) {
        if (seen.insert(point.at(name).text).second) axis.values.push_back(point.at(name));
      }
    }
  }
  std::ranges::copy(space.axes, std::back_inserter(axes));
  return axes;
}

std::vector<std::string> AxisNames(const Space& space) {
  std::vector<std::string> names;
  for (const Axis& axis : AllAxes(space)) names.push_back(axis.name);
  return names;
}

bool HasAxis(const Space& space, const std::string& name) {
  return std::ranges::count(space.axes, name, &Axis::name) > 0 ||
         (!space.listed.empty() && space.listed[0].contains(name));
}

void ReplaceAxis(Space& space, const Axis& axis) {
  const auto known = std::ranges::find(space.axes, axis.name, &Axis::name);
  if (known != space.axes.end()) {
    known->values = axis.values;
    return;
  }
  for (Point& point : space.listed) point.erase(axis.name);
  space.axes.push_back(axis);
}

std::vector<Point> Points(const Space& space) {
  std::vector<Point> points = space.listed.empty() ? std::vector<Point>(1) : space.listed;
  for (const Axis& axis : space.axes) {
    if (points.size() * axis.values.size() > kMaxCases) {
      throw Invalid(
          "the axes make more than {} points. Narrow them with --axis, or search with `gpubench "
          "tune`.",
          kMaxCases);
    }
    std::vector<Point> longer;
    for (const Point& point : points) {
      for (const AxisValue& value : axis.values)
        longer.emplace_back(point).emplace(axis.name, value);
    }
    points = std::move(longer);
  }
  return Distinct(std::move(points));
}

std::vector<Point> Distinct(std::vector<Point> points) {
  std::set<std::string> seen;
  std::erase_if(points, [&](const Point& point) { return !seen.insert(PointName(point)).second; });
  return points;
}

std::string PointName(const Point& point) {
  std::string name;
  for (const auto& [axis, value] : point) {
    if (value.applies) name += fmt::format("{}{}={}", name.empty() ? "" : ",", axis, value.text);
  }
  return name;
}

}  // namespace gpubench::suite
