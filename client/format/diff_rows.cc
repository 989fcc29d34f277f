#include "client/format/diff_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "proto/common/describe_diff.h"
#include "proto/common/quantity.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

// Only a signal's direction needs saying.
std::string Arrow(const v1::MetricDiff& metric) {
  const bool is_signal =
      metric.kind() == v1::METRIC_KIND_SIGNAL || metric.kind() == v1::METRIC_KIND_DERIVED;
  if (!is_signal || metric.better() == v1::BETTER_NONE) return "";
  return metric.better() == v1::BETTER_HIGHER ? " ↑" : " ↓";
}

std::vector<Cell> MetricRow(const std::string& label, const v1::MetricDiff& metric) {
  const std::string& unit = metric.unit();
  const Colour colour = metric.gates() ? ColourOf(metric.verdict()) : Colour::kNone;
  return {{label},
          {metric.has_baseline() ? Quantity(metric.baseline(), unit) : ""},
          {metric.has_current() ? Quantity(metric.current(), unit) : ""},
          {metric.has_delta() ? SignedQuantity(metric.delta(), unit) : ""},
          {metric.has_change() ? Change(metric.change()) : "", colour},
          {Margin(metric.interval()), Colour::kDim},
          {Word(metric.verdict()), colour}};
}

// The case's own row has its verdict. Its time stands there too, unless that would put a verdict
// beside numbers that did not earn it.
void AddCase(const v1::CaseDiff& diff, const MoreMetrics& more, Notes& notes, Table& table) {
  const auto time = std::ranges::find(diff.metrics(), v1::METRIC_KIND_TIME, &v1::MetricDiff::kind);
  const bool with_time = time != diff.metrics().end() && time->verdict() == diff.verdict();
  std::vector<Cell> row = MetricRow(diff.name(), with_time ? *time : v1::MetricDiff());
  const bool both_ok =
      diff.baseline_status() == v1::CASE_STATUS_OK && diff.current_status() == v1::CASE_STATUS_OK;
  if (!both_ok || time == diff.metrics().end()) {
    if (row[1].text.empty()) row[1].text = Word(diff.baseline_status());
    if (row[2].text.empty()) row[2].text = Word(diff.current_status());
  }
  if (diff.identical()) row[1].text = row[2].text = "identical";
  const std::string marks =
      notes.Add(diff.name(), diff.current_status(), diff.message(), diff.warnings());
  row.back() = {Join({Word(diff.verdict()), marks}, " "), ColourOf(diff.verdict())};
  table.Add(std::move(row));
  for (const v1::MetricDiff& metric : diff.metrics()) {
    const bool is_wanted = IsShown(metric) || std::ranges::count(more, metric.name()) > 0;
    if (is_wanted && (!with_time || &metric != &*time)) {
      table.Add(MetricRow("  · " + metric.name() + Arrow(metric), metric));
    }
  }
}

}  // namespace

Colour ColourOf(v1::Verdict verdict) {
  switch (verdict) {
    case v1::VERDICT_IMPROVED:
    case v1::VERDICT_FIXED:
      return Colour::kGreen;
    case v1::VERDICT_REGRESSED:
    case v1::VERDICT_BROKEN:
    case v1::VERDICT_FAILING:
      return Colour::kRed;
    case v1::VERDICT_INCONCLUSIVE:
    case v1::VERDICT_CHANGED:
    case v1::VERDICT_REMOVED:
      return Colour::kYellow;
    default:
      return Colour::kNone;
  }
}

Table DiffRows(CaseDiffs cases, const MoreMetrics& more, Notes& notes) {
  constexpr auto kNumber = Column::Kind::kNumber;
  Table table({{"case", Column::Kind::kCase},
               {"baseline", kNumber},
               {"current", kNumber},
               {"delta", kNumber, 1},
               {"change", kNumber},
               {""},
               {"verdict"}});
  for (const v1::CaseDiff* diff : cases) AddCase(*diff, more, notes, table);
  return table;
}

std::string ArrowLegend(CaseDiffs cases) {
  std::set<std::string> arrows;
  for (const v1::CaseDiff* diff : cases) {
    for (const v1::MetricDiff& metric : diff->metrics()) {
      if (IsShown(metric)) arrows.insert(Arrow(metric));
    }
  }
  return Join({arrows.contains(" ↑") ? "↑ higher is better" : "",
               arrows.contains(" ↓") ? "↓ lower is better" : ""},
              "; ");
}

std::vector<std::string> DescribeMetrics(const v1::CaseDiff& diff) {
  std::vector<std::string> lines;
  for (const v1::MetricDiff& metric : diff.metrics()) {
    if (!IsShown(metric)) continue;
    const std::vector<Cell> row = MetricRow(metric.name(), metric);
    lines.push_back(metric.name() + ": " +
                    Join({Join({row[1].text, row[2].text}, " → "),
                          Join({row[4].text, row[5].text}, " "), row[6].text},
                         ", "));
  }
  return lines;
}

}  // namespace gpubench::client
