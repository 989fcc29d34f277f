#include <fmt/ranges.h>

#include <algorithm>

#include "proto/common/text.h"
#include "server/suite/parse.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

constexpr std::size_t kMaxAxes = 32;

AxisValue ParseValue(const Field& field) {
  if (field.node().is_boolean()) return AxisValueOf(field.Bool() ? "true" : "false");
  if (field.node().is_string())
    return At(field.place(), [&] { return AxisValueOf(field.String()); });
  if (!field.node().is_number()) throw field.Wrong("expected a number, a string or a boolean.");
  return {ToText(field.Number()), field.Number()};
}

void RequireAxis(const Space& space, const std::string& name, const Field& field) {
  if (!HasAxis(space, name)) {
    throw field.Wrong("{}", UnknownName("axis", name, "axes here", AxisNames(space)));
  }
}

}  // namespace

Axis ParseAxis(const std::string& name, const Field& field) {
  CheckIdentifier(name, field);
  Axis axis{.name = name};
  for (const Field& item : field.Items()) axis.values.push_back(ParseValue(item));
  if (axis.values.empty()) throw field.Wrong("an axis needs at least one value.");
  return axis;
}

std::vector<Point> ParsePoints(const Field& list) {
  std::vector<Point> points;
  for (const Field& item : list.Items()) {
    Point& point = points.emplace_back();
    for (const auto& [name, field] : item.Entries()) {
      CheckIdentifier(name, field);
      point.emplace(name, ParseValue(field));
    }
    if (AxisNames({.listed = {point}}) != AxisNames({.listed = {points[0]}})) {
      throw item.Wrong("every shape must give the axes that the first one gives: {}.",
                       fmt::join(AxisNames({.listed = {points[0]}}), ", "));
    }
  }
  if (points.empty()) throw list.Wrong("the list of shapes is empty.");
  return points;
}

Space ParseSpace(const Field& table) {
  Space space;
  if (const auto shapes = table.Find("shapes")) space.listed = ParsePoints(*shapes);
  if (const auto axes = table.Find("axes")) {
    for (const auto& [name, field] : axes->Entries()) {
      if (HasAxis(space, name)) throw field.Wrong(R"("{}" also stands in `shapes`.)", name);
      space.axes.push_back(ParseAxis(name, field));
    }
  }
  if (AllAxes(space).size() > kMaxAxes) throw table.Wrong("it may have {} axes at most.", kMaxAxes);
  return space;
}

Space ParseSmall(const Field& small, const Space& full) {
  Space space = full;
  if (small.node().is_table()) {
    for (const auto& [name, field] : small.Entries()) {
      RequireAxis(full, name, field);
      ReplaceAxis(space, ParseAxis(name, field));
    }
    return space;
  }
  space.listed = ParsePoints(small);
  for (const auto& [name, value] : space.listed[0]) RequireAxis(full, name, small);
  std::erase_if(space.axes, [&](const Axis& axis) { return space.listed[0].contains(axis.name); });
  for (const std::string& name : AxisNames(full)) {
    if (!HasAxis(space, name)) throw small.Wrong(R"(these shapes lack the axis "{}".)", name);
  }
  return space;
}

std::map<std::string, Expression> ParseApplies(const Field& table, const Space& full) {
  std::map<std::string, Expression> conditions;
  if (const auto applies = table.Find("applies")) {
    for (const auto& [name, field] : applies->Entries()) {
      RequireAxis(full, name, field);
      conditions.emplace(name, field.Expr());
    }
  }
  return conditions;
}

}  // namespace gpubench::suite
