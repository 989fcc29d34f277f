#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "client/format/csv.h"
#include "client/format/junit.h"
#include "client/format/markdown.h"
#include "client/format/notes.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "client/format/text.h"
#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

using Cases = std::vector<const v1::CaseResult*>;

const v1::Metric* FindMetric(const v1::CaseResult& result, const std::string& name) {
  for (const v1::Metric& metric : result.metrics()) {
    if (metric.name() == name) return &metric;
  }
  return nullptr;
}

// The metrics that get a column, each by its first occurrence: time, what derives from it, then
// signals. Resources would crowd those out, so they show only on request, and where nothing was
// timed.
std::vector<const v1::Metric*> ShownMetrics(const Cases& cases, const MoreMetrics& more) {
  std::vector<const v1::Metric*> shown;
  for (const v1::CaseResult* result : cases) {
    for (const v1::Metric& metric : result->metrics()) {
      if (metric.kind() != v1::METRIC_KIND_KERNEL_TIME &&
          std::ranges::count(shown, metric.name(), &v1::Metric::name) == 0)
        shown.push_back(&metric);
    }
  }
  std::ranges::stable_sort(shown, {}, &v1::Metric::kind);
  if (std::ranges::count(shown, v1::METRIC_KIND_TIME, &v1::Metric::kind) > 0) {
    std::erase_if(shown, [&](const v1::Metric* metric) {
      return std::ranges::count(more, metric->name()) == 0 &&
             (metric->kind() == v1::METRIC_KIND_RESOURCE ||
              metric->kind() == v1::METRIC_KIND_COMPILE_TIME);
    });
  }
  return shown;
}

int Expendability(const v1::Metric& metric) {
  if (metric.kind() == v1::METRIC_KIND_TIME) return 0;
  return metric.kind() == v1::METRIC_KIND_SIGNAL || metric.name() == "speedup" ? 1 : 2;
}

// What derives from time alone has time's own margin.
bool HasMargin(const v1::Metric& metric) { return Expendability(metric) < 2; }

Cell StatusCell(const v1::CaseResult& result, const std::string& marks) {
  const bool timed = FindMetric(result, "time") != nullptr;
  const std::string text =
      Join({timed ? DescribeTimer(result.timer()) : Word(result.status()), marks}, " ");
  if (IsFailure(result.status())) return {text, Colour::kRed};
  return {text, marks.empty() ? Colour::kNone : Colour::kYellow};
}

// A row for each kernel within the case's call. Its time stands in the first column, which is
// time's.
void AddKernelTimeRows(const v1::CaseResult& result, Table& table) {
  for (const v1::Metric& metric : result.metrics()) {
    if (metric.kind() != v1::METRIC_KIND_KERNEL_TIME) continue;
    table.Add({{"  · " + metric.name()},
               {Quantity(metric.value(), metric.unit())},
               {Margin(metric.interval(), metric.value()), Colour::kDim}});
  }
}

Table KernelTable(const Cases& cases, const MoreMetrics& more, Notes& notes) {
  const std::vector<const v1::Metric*> metrics = ShownMetrics(cases, more);
  std::vector<Column> columns = {{"case", Column::Kind::kCase}};
  for (const v1::Metric* metric : metrics) {
    const int expendable =
        std::ranges::count(more, metric->name()) > 0 ? 0 : Expendability(*metric);
    const std::string title = metric->name() == "bandwidth_share" ? "of ceiling" : metric->name();
    columns.push_back({title, Column::Kind::kNumber, expendable});
    // A margin stands to the right of its value, and so leaves before it.
    if (HasMargin(*metric)) columns.push_back({"", Column::Kind::kText, expendable});
  }
  columns.push_back({"node"});
  columns.resize(columns.size() + 2);
  // A case that had no rival has won nothing.
  std::map<std::pair<std::string, v1::Timer>, int> rivals;
  for (const v1::CaseResult* result : cases) {
    if (FindMetric(*result, "time") != nullptr) ++rivals[{result->shape(), result->timer()}];
  }

  Table table(columns);
  for (const v1::CaseResult* result : cases) {
    std::vector<Cell> row = {{result->name()}};
    for (const v1::Metric* column : metrics) {
      const v1::Metric* metric = FindMetric(*result, column->name());
      Cell value;
      Cell margin = {"", Colour::kDim};
      if (column->name() == "speedup" && result->reference() == result->name()) {
        value = {"ref", Colour::kDim};
      } else if (metric != nullptr) {
        value.text = Quantity(metric->value(), metric->unit());
        margin.text = Margin(metric->interval(), metric->value());
      }
      row.push_back(value);
      if (HasMargin(*column)) row.push_back(margin);
    }
    row.push_back({DescribePlace(result->conditions().device()), Colour::kDim});
    const bool won = result->best() && rivals[{result->shape(), result->timer()}] > 1;
    row.push_back({won ? "best" : "", Colour::kGreen});
    row.push_back(StatusCell(*result, notes.Add(result->name(), result->status(), result->message(),
                                                result->warnings())));
    table.Add(row);
    AddKernelTimeRows(*result, table);
  }
  return table;
}

std::string SamplesAndLog(const v1::CaseResult& result, const Style& style) {
  std::string samples;
  for (const v1::Turn& turn : result.turns()) {
    std::vector<std::string> times;
    for (const double seconds : turn.seconds()) times.push_back(Quantity(seconds, "s"));
    samples += Paragraph(Join(times, ", ") + (turn.throttled() ? " (throttled)" : ""), style,
                         fmt::format("  round {:>2}{}: ", turn.round(),
                                     turn.side() == v1::SIDE_BASELINE ? ", baseline" : ""));
  }
  const auto block = [&](std::string_view what, const std::string& body) {
    const std::string title = fmt::format("{} of {}", what, Printable(result.name()));
    return Paint(title, Colour::kBold, style) + '\n' + body;
  };
  return Join({samples.empty() ? "" : block("Samples", samples),
               result.log().empty() ? "" : block("Log", PrintableLines(result.log(), "  ") + '\n')},
              "\n");
}

std::vector<Table> KernelTables(const Cases& cases, const MoreMetrics& more, Notes& notes) {
  std::vector<Cases> kernels;
  for (const v1::CaseResult* result : cases) {
    if (kernels.empty() || kernels.back().front()->kernel() != result->kernel()) {
      kernels.emplace_back();
    }
    kernels.back().push_back(result);
  }
  std::vector<Table> tables;
  tables.reserve(kernels.size());
  for (const Cases& kernel : kernels) tables.push_back(KernelTable(kernel, more, notes));
  return tables;
}

Cases CasesOf(const v1::GetRunResponse& response) {
  return {response.results().pointer_begin(), response.results().pointer_end()};
}

std::string Title(const v1::Run& run) {
  return Join({run.id() == 0 ? "Dry run" : fmt::format("Run {}", run.id()), DescribeRun(run)},
              ": ");
}

std::vector<std::string> NoticesOf(const v1::Run& run) {
  return {run.notices().begin(), run.notices().end()};
}

std::string ResultsTable(const v1::GetRunResponse& response, const MoreMetrics& more,
                         const Style& style) {
  const v1::Run& run = response.run();
  std::vector<std::string> blocks = {Paragraph(Title(run), style)};
  Notes notes;
  for (const Table& table : KernelTables(CasesOf(response), more, notes)) {
    blocks.push_back(table.Render(style));
  }
  blocks.push_back(notes.Footnotes(style));
  for (const v1::CaseResult& result : response.results()) {
    blocks.push_back(SamplesAndLog(result, style));
  }
  blocks.push_back(notes.Failures(style));
  blocks.push_back(Paragraph(DescribeOutcome(run), style) + Notices(NoticesOf(run), style));
  return Join(blocks, "\n");
}

std::string ResultsMarkdown(const v1::GetRunResponse& response, const MoreMetrics& more) {
  const v1::Run& run = response.run();
  // Where some must go, failures stay.
  Cases by_need = CasesOf(response);
  std::ranges::stable_partition(by_need, IsFailure, &v1::CaseResult::status);
  return FitMarkdown(by_need.size(), "case", [&](std::size_t count) {
    Cases cases(by_need.begin(), by_need.begin() + count);
    std::ranges::stable_sort(cases, {}, &v1::CaseResult::position);
    std::vector<std::string> blocks = {
        "### gpubench: " + Prose(Abridge(DescribeOutcome(run), 1000)) + '\n',
        Prose(Title(run)) + '\n'};
    Notes notes;
    for (const Table& table : KernelTables(cases, more, notes)) blocks.push_back(table.Markdown());
    blocks.push_back(notes.Markdown());
    blocks.push_back(MarkdownNotices(NoticesOf(run)));
    return Join(blocks, "\n");
  });
}

std::string ResultsCsv(const v1::GetRunResponse& response) {
  Csv csv("run,case,status,metric,unit,value,low,high,note,kernel,variant");
  for (const v1::CaseResult& result : response.results()) {
    const auto add = [&](const v1::Metric& metric) {
      csv.Number(response.run().id()).Text(result.name()).Text(Word(result.status()));
      csv.Text(metric.name()).Text(metric.unit()).Number(metric.value(), !result.metrics().empty());
      csv.Bounds(metric.interval(), metric.has_interval());
      csv.Note(result.message(), result.warnings());
      csv.Text(result.kernel()).Text(result.variant()).EndRow();
    };
    if (result.metrics().empty()) add(v1::Metric());
    std::ranges::for_each(result.metrics(), add);
  }
  return csv.text();
}

std::string SamplesCsv(const v1::GetRunResponse& response) {
  Csv csv("run,case,side,round,order,sample,seconds,launches,clock_hz,throttled");
  for (const v1::CaseResult& result : response.results()) {
    for (const v1::Turn& turn : result.turns()) {
      for (int i = 0; i < turn.seconds_size(); ++i) {
        const bool clocked = i < turn.clock_hz_size();
        csv.Number(response.run().id()).Text(result.name()).Text(Word(turn.side()));
        csv.Number(turn.round()).Number(turn.order()).Number(i).Number(turn.seconds(i));
        csv.Number(turn.launches()).Number(clocked ? turn.clock_hz(i) : 0, clocked);
        csv.Text(turn.throttled() ? "true" : "false").EndRow();
      }
    }
  }
  return csv.text();
}

}  // namespace

Report ResultsReport(const v1::GetRunResponse& response, const MoreMetrics& more) {
  const v1::Run& run = response.run();
  std::vector<std::string> notices = NoticesOf(run);
  if (run.state() != v1::RUN_STATE_FINISHED) notices.push_back(DescribeOutcome(run));
  return {.message = response,
          .table = [&response,
                    more](const Style& style) { return ResultsTable(response, more, style); },
          .csv = [&] { return ResultsCsv(response); },
          .markdown = [&response, more] { return ResultsMarkdown(response, more); },
          .junit = [&] { return ResultsJunit(response); },
          .notices = notices};
}

Report SamplesReport(const v1::GetRunResponse& response, const MoreMetrics& more) {
  Report report = ResultsReport(response, more);
  report.csv = [&] { return SamplesCsv(response); };
  return report;
}

}  // namespace gpubench::client
