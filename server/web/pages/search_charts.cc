#include "server/web/pages/search_charts.h"

#include <algorithm>
#include <map>

#include "proto/common/quantity.h"
#include "proto/common/searches.h"
#include "proto/common/text.h"
#include "proto/common/units.h"
#include "server/analysis/rounds.h"

namespace gpubench::web {
namespace {

// The trials that have one value of an axis, as points whose x is not set.
using TrialsByValue = std::map<std::string, std::vector<Point>>;

Chart ChartOfAxis(const v1::Search& search, const std::string& axis, const TrialsByValue& trials) {
  Chart chart{
      .title = "By " + axis, .x = {axis}, .y = {.title = search.metric(), .unit = search.unit()}};
  std::vector<std::string>& labels = chart.x.labels;
  for (const auto& [value, points] : trials) labels.push_back(value);
  std::ranges::stable_sort(labels, {}, [](const std::string& text) { return ParseNumber(text); });
  Series best{.label = "best trial"};
  Series median{.label = "median trial", .look = 1};
  for (const std::string& label : labels) {
    std::vector<Point> points = trials.at(label);
    std::ranges::sort(points, {}, &Point::y);
    if (search.better() == v1::BETTER_HIGHER) std::ranges::reverse(points);
    const auto x = static_cast<double>(best.points.size());
    best.points.emplace_back(points.front()).x = x;
    median.points.emplace_back(points[points.size() / 2]).x = x;
  }
  chart.series = {best, median};
  return chart;
}

}  // namespace

std::vector<Chart> SearchCharts(const v1::Search& search,
                                const std::vector<v1::CaseResult>& results) {
  const double sign = search.better() == v1::BETTER_HIGHER ? -1 : 1;
  Series so_far{.label = "best so far"};
  std::map<std::string, TrialsByValue> by_axis;
  for (const v1::CaseResult& result : results) {
    const v1::Metric* metric = analysis::FindMetric(result, search.metric());
    if (!IsOf(search, result) || metric == nullptr) continue;
    const Point point{.y = metric->value(),
                      .tip = result.tuning() + ": " + Quantity(metric->value(), metric->unit())};
    const bool leads = so_far.points.empty() || sign * point.y < sign * so_far.points.back().y;
    so_far.points.emplace_back(leads ? point : Point(so_far.points.back())).x = result.trial();
    for (const std::string& setting : Split(result.tuning(), ',')) {
      const std::size_t equals = setting.find('=');
      by_axis[setting.substr(0, equals)][setting.substr(equals + 1)].push_back(point);
    }
  }
  if (so_far.points.empty()) return {};
  std::vector<Chart> charts = {
      {"The best so far", {"trial"}, {search.metric(), search.unit()}, {so_far}}};
  for (const auto& [axis, trials] : by_axis) {
    if (trials.size() > 1) charts.push_back(ChartOfAxis(search, axis, trials));
  }
  return charts;
}

}  // namespace gpubench::web
