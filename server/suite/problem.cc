#include "server/suite/problem.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "proto/common/text.h"
#include "server/suite/parse.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

// A list becomes a word such as "list80x176", which the worker turns back.
AxisValue TaskValue(const YAML::Node& node) {
  if (node.IsSequence())
    return AxisValueOf("list" + gpubench::Join(node.as<std::vector<std::string>>(), "x"));
  const auto text = node.as<std::string>();
  return AxisValueOf(text == "True" || text == "False" ? Lower(text) : text);
}

// The seed is no part of a shape, since each run and check has its own.
std::vector<Point> TaskPoints(const YAML::Node& list) {
  constexpr std::size_t kMostPoints = 1000;
  constexpr std::size_t kMostKeys = 32;
  std::vector<Point> points;
  if (!list) return points;
  if (list.size() > kMostPoints) throw Invalid("it may list {} shapes at most.", kMostPoints);
  for (const YAML::Node& item : list) {
    if (item.size() > kMostKeys) throw Invalid("a shape may have {} keys at most.", kMostKeys);
    Point point;
    for (const auto& entry : item) point[entry.first.as<std::string>()] = TaskValue(entry.second);
    point.erase("seed");
    if (std::ranges::count(points, point) == 0) points.push_back(std::move(point));
  }
  // A space has the same axes at each point. One that a shape lacks does not apply there.
  std::set<std::string> names;
  for (const Point& point : points) {
    for (const auto& [name, value] : point) names.insert(name);
  }
  for (Point& point : points) {
    for (const std::string& name : names)
      point.emplace(name, AxisValue{"0", 0.0, /*applies=*/false});
  }
  return points;
}

void ReadTask(const std::string& text, ProblemSpec& problem) {
  try {
    const YAML::Node task = YAML::Load(text);
    problem.full.listed = TaskPoints(task["benchmarks"]);
    problem.small.listed = TaskPoints(task["tests"]);
    for (const YAML::Node& file : task["files"]) {
      const std::filesystem::path source =
          std::filesystem::path(problem.folders[0]) / file["source"].as<std::string>();
      const std::string folder = (source.parent_path() / ".").lexically_normal();
      if (folder.starts_with("..") || folder.starts_with('/'))
        throw Invalid("it needs {}, which is outside the suite's root. Move `root` up.",
                      source.string());
      if (std::ranges::count(problem.folders, folder) == 0) problem.folders.push_back(folder);
    }
  } catch (const YAML::Exception& error) {
    throw Invalid("{} is no task of GPU MODE's: {}", problem.path, ValidUtf8(error.what()));
  }
  if (problem.full.listed.empty()) throw Invalid("{} lists no `benchmarks`.", problem.path);
  if (problem.small.listed.empty()) problem.small = problem.full;
}

// Unlike those of other kernels, the axes of `small` may be new.
void AddAxes(const Field& table, Space& space) {
  for (const auto& [name, field] : table.Entries()) ReplaceAxis(space, ParseAxis(name, field));
}

}  // namespace

void ParseProblem(const Field& table, const FileSet& files, const ContentReader& read,
                  KernelSpec& kernel) {
  const Field key = table.Require("problem");
  for (const char* own : {"args", "setup"}) {
    if (const auto field = table.Find(own)) throw field->Wrong("the `problem` makes the inputs.");
  }
  ProblemSpec& problem = kernel.problem.emplace();
  At(key.place(), [&] {
    constexpr std::size_t kMaxTaskBytes = 1 << 20;
    const v1::File& file = files.Find(key.String());
    problem.path = file.path();
    problem.is_task = file.path().ends_with(".yml") || file.path().ends_with(".yaml");
    if (!problem.is_task && !file.path().ends_with(".py"))
      throw Invalid("expected a .py file of KernelBench's, or a task.yml of GPU MODE's.");
    if (!problem.is_task) return;
    problem.folders = {(std::filesystem::path(file.path()).parent_path() / ".").lexically_normal()};
    const std::string text = read(file.digest());
    if (text.size() > kMaxTaskBytes) throw Invalid("a task may have 1 MiB at most.");
    ReadTask(text, problem);
  });
  const Space own = ParseSpace(table);
  kernel.full = own.listed.empty() ? problem.full : Space{.listed = own.listed};
  kernel.small = own.listed.empty() ? problem.small : kernel.full;
  for (Space* space : {&kernel.full, &kernel.small}) {
    for (const Axis& axis : own.axes) ReplaceAxis(*space, axis);
  }
  const auto small = table.Find("small");
  if (small && small->node().is_table()) AddAxes(*small, kernel.small);
  if (small && !small->node().is_table()) kernel.small = {.listed = ParsePoints(*small)};
}

}  // namespace gpubench::suite
