#include <fmt/format.h>

#include <algorithm>

#include "client/format/csv.h"
#include "client/format/describe.h"
#include "client/format/notes.h"
#include "client/format/quantity.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "proto/words.h"

namespace gpubench::client {
namespace {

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

// Time and signals always show, the rest when it may explain something. Throughput and speedup
// only repeat what time says.
bool IsShown(const v1::MetricDiff& metric) {
  const std::string& name = metric.name();
  switch (metric.kind()) {
    case v1::METRIC_KIND_DERIVED:
      return name != "bandwidth" && name != "bandwidth_share" && name != "flops" &&
             name != "speedup";
    case v1::METRIC_KIND_RESOURCE:
      return metric.delta() != 0;
    case v1::METRIC_KIND_COMPILE_TIME:
      return metric.verdict() == v1::VERDICT_IMPROVED || metric.verdict() == v1::VERDICT_REGRESSED;
    default:
      return true;
  }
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
void AddCase(const v1::CaseDiff& diff, Notes& notes, Table& table) {
  const auto time = std::ranges::find(diff.metrics(), v1::METRIC_KIND_TIME, &v1::MetricDiff::kind);
  const bool with_time = time != diff.metrics().end() && time->verdict() == diff.verdict();
  std::vector<Cell> row = MetricRow(diff.name(), with_time ? *time : v1::MetricDiff());
  const bool both_ok =
      diff.baseline_status() == v1::CASE_STATUS_OK && diff.current_status() == v1::CASE_STATUS_OK;
  if (!both_ok || diff.metrics().empty()) {
    if (row[1].text.empty()) row[1].text = Word(diff.baseline_status());
    if (row[2].text.empty()) row[2].text = Word(diff.current_status());
  }
  const std::string marks =
      notes.Add(diff.name(), diff.current_status(), diff.message(), diff.warnings());
  row.back() = {Join({Word(diff.verdict()), marks}, " "), ColourOf(diff.verdict())};
  table.Add(row);
  for (const v1::MetricDiff& metric : diff.metrics()) {
    if (IsShown(metric) && (!with_time || &metric != &*time)) {
      table.Add(MetricRow("  · " + metric.name(), metric));
    }
  }
}

std::string Totals(const v1::DiffSummary& summary, const Style& style) {
  std::vector<std::string> counts;
  std::size_t cases = 0;
  for (const v1::VerdictCount& count : summary.counts()) {
    counts.push_back(fmt::format("{} {}", count.cases(), Word(count.verdict())));
    cases += count.cases();
  }
  std::string text = Paragraph(Join({Count(cases, "case"), Join(counts, ", ")}, ": ") + ".", style);
  if (summary.has_time_change()) {
    const std::string change =
        Join({Change(summary.time_change()), Margin(summary.time_change_interval())}, " ");
    text += Paragraph("Time, as a geometric mean: " + change, style);
  }
  return text;
}

std::string DiffTable(const v1::DiffRunsResponse& response, const Style& style) {
  const v1::DiffSummary& summary = response.summary();
  const auto side = [&](std::string_view label, const v1::Run& run) {
    return Paragraph(
        run.id() == 0 ? "none" : fmt::format("run {} · {}", run.id(), DescribeRun(run)), style,
        label);
  };
  constexpr auto kNumber = Column::Kind::kNumber;
  Table table({{"case", Column::Kind::kCase},
               {"baseline", kNumber},
               {"current", kNumber},
               {"delta", kNumber, 1},
               {"change", kNumber},
               {""},
               {"verdict"}});
  Notes notes;
  for (const v1::CaseDiff& diff : response.cases()) AddCase(diff, notes, table);
  return Join({side("Baseline: ", summary.baseline()) + side("Current:  ", summary.current()),
               table.Render(style), notes.Footnotes(style), notes.Failures(style),
               Totals(summary, style) + Notices(summary.notices(), style)},
              "\n");
}

std::string DiffCsv(const v1::DiffRunsResponse& response) {
  Csv csv("case,metric,unit,baseline,current,delta,change,low,high,verdict,evidence,note");
  for (const v1::CaseDiff& diff : response.cases()) {
    const auto add = [&](const v1::MetricDiff& metric) {
      csv.Text(diff.name()).Text(metric.name()).Text(metric.unit());
      csv.Number(metric.baseline(), metric.has_baseline());
      csv.Number(metric.current(), metric.has_current());
      csv.Number(metric.delta(), metric.has_delta()).Number(metric.change(), metric.has_change());
      csv.Bounds(metric.interval(), metric.has_interval());
      csv.Text(Word(diff.metrics().empty() ? diff.verdict() : metric.verdict()));
      csv.Text(Word(metric.evidence())).Note(diff.message(), diff.warnings()).EndRow();
    };
    if (diff.metrics().empty()) add(v1::MetricDiff());
    std::ranges::for_each(diff.metrics(), add);
  }
  return csv.text();
}

}  // namespace

Report DiffReport(const v1::DiffRunsResponse& response) {
  const auto& notices = response.summary().notices();
  return {.message = response,
          .table = [&](const Style& style) { return DiffTable(response, style); },
          .csv = [&] { return DiffCsv(response); },
          .notices = {notices.begin(), notices.end()}};
}

}  // namespace gpubench::client
