#include "server/web/pages/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/text.h"
#include "proto/common/units.h"
#include "server/analysis/rounds.h"

namespace gpubench::web {
namespace {

using analysis::FindMetric;

// Beyond these, a chart is no help, and its cases go on in the next.
constexpr std::size_t kMostLines = 12;
constexpr std::size_t kMostNames = 40;
constexpr std::size_t kMostPoints = 400;
constexpr std::size_t kMostChoices = 12;

// Only what the daemon has timed itself has a variant and a shape apart from its name.
bool IsOwn(const v1::CaseResult& result) { return result.timer() != v1::TIMER_UNSPECIFIED; }

bool IsNumericRange(const std::set<std::string>& texts) {
  return texts.size() > 1 && std::ranges::all_of(texts, [](const std::string& text) {
           return ParseNumber(text).has_value();
         });
}

bool IsBetter(const v1::Metric& metric, double than) {
  return metric.better() == v1::BETTER_HIGHER ? metric.value() > than : metric.value() < than;
}

// On a data-centre GPU, fewer operations a byte than this leave memory as the limit.
bool IsComputeBound(const v1::CaseResult& result) {
  constexpr double kRidge = 20;
  const v1::Metric* flops = FindMetric(result, "flops");
  const v1::Metric* bandwidth = FindMetric(result, "bandwidth");
  return flops != nullptr && (bandwidth == nullptr || flops->value() > kRidge * bandwidth->value());
}

// What the case would reach at the rate of a plain copy.
std::optional<double> Ceiling(const v1::CaseResult& result, const v1::Metric& metric) {
  const double rate = result.conditions().calibration().copy_bytes_per_second();
  const v1::Metric* bandwidth = FindMetric(result, "bandwidth");
  if (rate <= 0 || bandwidth == nullptr || bandwidth->value() <= 0) return std::nullopt;
  if (metric.name() == "bandwidth") return rate;
  if (metric.name() == "time") return metric.value() * bandwidth->value() / rate;
  return std::nullopt;
}

Point PointOf(const v1::CaseResult& result, const v1::Metric& metric, double x) {
  Point point{.x = x,
              .y = metric.value(),
              .tip = Join({result.name() + ":", Quantity(metric.value(), metric.unit()),
                           Margin(metric.interval(), metric.value())},
                          " ")};
  if (metric.has_interval()) {
    point.low = metric.interval().low();
    point.high = metric.interval().high();
  }
  return point;
}

void ChooseScales(Chart& chart) {
  const auto spans = [&](double Point::* side, double factor) {
    std::vector<double> values;
    for (const Series& series : chart.series) {
      for (const Point& point : series.points) values.push_back(point.*side);
    }
    const auto [least, most] = std::ranges::minmax(values);
    return least > 0 && most > factor * least;
  };
  chart.x.logarithmic = chart.x.labels.empty() && spans(&Point::x, 7);
  chart.y.logarithmic = spans(&Point::y, chart.y.unit == "s" ? 30 : 1000);
  chart.y.from_zero = !chart.y.logarithmic;
}

}  // namespace

std::string KernelOf(const v1::CaseResult& result) {
  if (IsOwn(result)) return result.kernel();
  const std::size_t slash = result.name().find('/');
  return slash == std::string::npos ? "cases" : result.name().substr(0, slash);
}

Sweep::Placed Sweep::Place(const v1::CaseResult& result) {
  Placed placed{&result};
  std::vector<std::string> parts = Split(IsOwn(result) ? result.shape() : result.name(), '/');
  if (!IsOwn(result) && parts.size() > 1) parts.erase(parts.begin());
  std::vector<std::string> words;
  for (const std::string& part : parts) {
    for (const std::string& item : Split(part, ',')) {
      const std::size_t sign = item.find_first_of("=:");
      if (ParseNumber(item)) {
        placed.point.emplace(fmt::format("argument {}", placed.point.size() + 1), item);
      } else if (sign != std::string::npos && item.find("::") == std::string::npos) {
        placed.point.emplace(item.substr(0, sign), item.substr(sign + 1));
      } else {
        words.push_back(item);
      }
    }
  }
  for (const std::string& item : Split(result.tuning(), ','))
    placed.tuning.emplace(item.substr(0, item.find('=')), item.substr(item.find('=') + 1));
  placed.variant = IsOwn(result) ? result.variant() : Join(words, "/");
  if (placed.variant.empty()) placed.variant = KernelOf(result);
  if (const std::string timer = DescribeTimer(result.timer()); !timer.empty())
    placed.variant += " (" + timer + ")";
  return placed;
}

const std::string* Sweep::Placed::On(const std::string& axis) const {
  for (const auto* values : {&point, &tuning}) {
    if (const auto found = values->find(axis); found != values->end()) return &found->second;
  }
  return nullptr;
}

void Sweep::ChooseMetrics(const std::vector<v1::CaseResult>& results) {
  std::set<std::string> found;
  std::set<std::string> resources;
  for (const Placed& placed : cases_) {
    for (const v1::Metric& metric : placed.result->metrics()) {
      if (metric.kind() == v1::METRIC_KIND_COMPILE_TIME ||
          metric.kind() == v1::METRIC_KIND_KERNEL_TIME)
        continue;
      (metric.kind() == v1::METRIC_KIND_RESOURCE ? resources : found).insert(metric.name());
    }
  }
  found.erase("bandwidth_share");
  const bool by_flops = std::ranges::any_of(results, IsComputeBound);
  for (const char* usual : {by_flops ? "flops" : "bandwidth", "bandwidth", "flops", "time"}) {
    if (found.erase(usual) > 0) metrics_.emplace_back(usual);
  }
  metrics_.insert(metrics_.end(), found.begin(), found.end());
  metrics_.resize(std::min(metrics_.size(), kMostChoices));
  // Cases that were not timed have no shape apart from their names, and so no axis to draw.
  if (!metrics_.empty()) metrics_.insert(metrics_.end(), resources.begin(), resources.end());
}

Sweep::Sweep(const std::vector<v1::CaseResult>& results) {
  std::map<std::string, std::set<std::string>> values;
  std::map<std::string, std::set<std::string>> tunings;
  for (const v1::CaseResult& result : results) {
    if (result.status() != v1::CASE_STATUS_OK) continue;
    const Placed& placed = cases_.emplace_back(Place(result));
    looks_.emplace(placed.variant, looks_.size());
    for (const auto& [axis, value] : placed.point) values[axis].insert(value);
    for (const auto& [axis, value] : placed.tuning) tunings[axis].insert(value);
  }
  ChooseMetrics(results);

  for (const auto& [axis, texts] : values) {
    const auto has_it = [&](const Placed& placed) { return placed.point.contains(axis); };
    if (texts.size() == 1 && std::ranges::all_of(cases_, has_it)) constants_[axis] = *texts.begin();
  }
  // The axis that makes the fewest charts makes the longest lines.
  const auto count_charts = [&](const std::string& axis) {
    std::set<std::string> rests;
    for (const Placed& placed : cases_) rests.insert(Rest(placed, axis));
    return rests.size();
  };
  const std::size_t shapes = count_charts("");
  std::multimap<std::size_t, std::string> ranked;
  for (const auto& [axis, texts] : values) {
    if (!IsNumericRange(texts) || ranked.size() == kMostChoices) continue;
    if (const std::size_t charts = count_charts(axis); 2 * charts <= shapes)
      ranked.emplace(charts, axis);
  }
  for (const auto& [charts, axis] : ranked) axes_.push_back(axis);
  axes_.emplace_back(kAllAxes);
  for (const auto& [axis, texts] : tunings) {
    if (IsNumericRange(texts) && !values.contains(axis) && axes_.size() < 2 * kMostChoices)
      axes_.push_back(axis);
  }
}

std::string Sweep::Rest(const Placed& placed, const std::string& axis) const {
  std::vector<std::string> parts;
  for (const auto& [name, value] : placed.point) {
    if (name != axis && !constants_.contains(name)) parts.push_back(name + "=" + value);
  }
  return Join(parts, ", ");
}

std::vector<Chart> Sweep::Charts(const std::string& metric, const std::string& axis,
                                 std::size_t most, std::size_t& count) const {
  struct Panel {
    std::string rest;
    std::vector<const Placed*> cases = {};
  };
  // Where each name stands among those of its sort, in the order of the run.
  using Order = std::map<std::string, std::size_t>;
  const auto place = [](Order& order, const std::string& name) {
    return order.emplace(name, order.size()).first->second;
  };
  const bool by_name = axis == kAllAxes;
  std::map<std::string, std::pair<Order, Order>> lines_and_points;
  Order order;
  std::vector<Panel> panels;
  for (const Placed& placed : cases_) {
    if (FindMetric(*placed.result, metric) == nullptr || (!by_name && placed.On(axis) == nullptr))
      continue;
    const std::string rest = by_name ? "" : Rest(placed, axis);
    auto& [lines, points] = lines_and_points[rest];
    const std::size_t at = place(points, by_name ? Rest(placed, "") : *placed.On(axis));
    const std::size_t index =
        place(order, fmt::format("{:?} {} {} {}", FindMetric(*placed.result, metric)->unit(),
                                 place(lines, placed.variant) / kMostLines,
                                 at / (by_name ? kMostNames : kMostPoints), rest));
    if (index == panels.size()) panels.push_back({rest});
    panels[index].cases.push_back(&placed);
  }
  count = panels.size();
  std::vector<std::string> constants;
  constants.reserve(constants_.size());
  for (const auto& [name, value] : constants_) constants.push_back(name + "=" + value);
  std::vector<Chart> charts;
  for (std::size_t i = 0; i < std::min(most, panels.size()); ++i) {
    charts.push_back(Draw(panels[i].cases, metric, axis));
    charts.back().title = Join({panels[i].rest, Join(constants, ", ")}, ", ");
  }
  return charts;
}

Chart Sweep::Draw(const std::vector<const Placed*>& cases, const std::string& metric,
                  const std::string& axis) const {
  const bool by_name = axis == kAllAxes;
  Chart chart{.x = {by_name ? "" : axis},
              .y = {metric, FindMetric(*cases[0]->result, metric)->unit()}};
  std::map<std::size_t, std::pair<std::string, std::map<double, Point>>> lines;
  std::map<double, double> ceiling;
  std::set<std::size_t> tuned;
  for (const Placed* placed : cases) {
    std::vector<std::string>& labels = chart.x.labels;
    if (by_name && std::ranges::count(labels, Rest(*placed, "")) == 0)
      labels.push_back(Rest(*placed, ""));
    const double x =
        by_name ? static_cast<double>(std::ranges::find(labels, Rest(*placed, "")) - labels.begin())
                : ParseNumber(*placed->On(axis)).value_or(0);
    const v1::Metric& value = *FindMetric(*placed->result, metric);
    const std::size_t look = looks_.at(placed->variant);
    auto& [label, points] = lines[look];
    label = placed->variant;
    if (points.contains(x)) tuned.insert(look);
    if (!points.contains(x) || IsBetter(value, points[x].y))
      points[x] = PointOf(*placed->result, value, x);
    if (const auto limit = Ceiling(*placed->result, value)) ceiling[x] = *limit;
  }
  for (const auto& [look, line] : lines) {
    Series& series = chart.series.emplace_back(
        Series{.label = line.first + (tuned.contains(look) ? " (best tuning)" : ""), .look = look});
    for (const auto& [x, point] : line.second) series.points.push_back(point);
  }
  if (!ceiling.empty()) {
    Series& series =
        chart.series.emplace_back(Series{"ceiling: a plain copy", Series::Kind::kGuide});
    for (const auto& [x, y] : ceiling)
      series.points.push_back(
          {.x = x, .y = y, .tip = "A plain copy: " + Quantity(y, chart.y.unit)});
  }
  ChooseScales(chart);
  return chart;
}

}  // namespace gpubench::web
