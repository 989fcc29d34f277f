#include <algorithm>

#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/parts.h"
#include "server/web/pages/sweep.h"

namespace gpubench::web {
namespace {

using analysis::FindMetric;
using Results = std::vector<const v1::CaseResult*>;

constexpr std::size_t kMostCharts = 36;
constexpr std::size_t kMostChartsOfReport = 120;
constexpr std::size_t kMostColumns = 6;

std::vector<v1::GetRunResponse> ReadPages(const Visit& visit, const std::string& ref,
                                          v1::Side side) {
  visit.caller.RequireCall("GetRun");
  v1::GetRunRequest request;
  request.mutable_run()->set_ref(ref);
  request.set_side(side);
  std::vector<v1::GetRunResponse> pages;
  do {
    pages.push_back(visit.queries.GetRun(visit.caller, request));
    request.set_page_token(pages.back().next_page_token());
  } while (!request.page_token().empty());
  return pages;
}

std::string Chosen(const std::string& asked, const std::vector<std::string>& choices) {
  return std::ranges::count(choices, asked) > 0 ? asked : choices.at(0);
}

void AddCharts(const Visit& visit, const Results& results, Object& values) {
  std::map<std::string, std::size_t> places;
  std::vector<std::pair<std::string, Results>> kernels;
  for (const v1::CaseResult* result : results) {
    const auto [place, is_new] = places.emplace(KernelOf(*result), kernels.size());
    if (is_new) kernels.push_back({place->first, {}});
    kernels[place->second].second.push_back(result);
  }
  const std::size_t most = visit.is_report() ? kMostChartsOfReport : kMostCharts;
  const std::size_t share =
      std::max<std::size_t>(most / std::max<std::size_t>(kernels.size(), 1), 2);
  List sections;
  std::size_t drawn = 0;
  std::size_t seen = 0;
  for (; seen < kernels.size() && drawn < most; ++seen) {
    const Sweep sweep(kernels[seen].second);
    if (sweep.metrics().empty()) continue;
    const std::string metric = Chosen(visit.Get("metric"), sweep.metrics());
    const std::string axis = Chosen(visit.Get("axis"), sweep.axes());
    std::size_t count = 0;
    List charts;
    for (const Chart& chart : sweep.Charts(metric, axis, share, count))
      charts.emplace_back(Describe(chart));
    drawn += charts.size();
    const std::string& kernel = kernels[seen].first;
    sections.emplace_back(Object{
        {"kernel", kernel},
        {"kernel_link", IfAny(kernels.size() > 1 ? visit.LinkWith({{"kernel", kernel}}) : "")},
        {"metrics", Choices(visit, "metric", sweep.metrics(), metric)},
        {"axes", Choices(visit, "axis", sweep.axes(), axis)},
        {"charts", charts},
        {"undrawn",
         IfAny(count > charts.size() ? Count(count - charts.size(), "more chart") : "")}});
  }
  values.emplace("kernels", sections);
  values.emplace("other_kernels",
                 IfAny(seen < kernels.size() ? Count(kernels.size() - seen, "more kernel") : ""));
}

// Time and what follows from it, then signals, and then the rest; and how many of them to show. As
// in a terminal, the rest is shown only where nothing was timed.
std::pair<std::vector<std::string>, std::size_t> ColumnsOf(const Results& results) {
  std::vector<std::pair<int, std::string>> found;
  for (const v1::CaseResult* result : results) {
    for (const v1::Metric& metric : result->metrics()) {
      const bool is_aside = metric.kind() == v1::METRIC_KIND_RESOURCE ||
                            metric.kind() == v1::METRIC_KIND_COMPILE_TIME;
      const std::pair column(metric.name() == "time" ? 0 : 1 + int{is_aside}, metric.name());
      if (found.size() < 4 * kMostColumns && std::ranges::count(found, column) == 0)
        found.push_back(column);
    }
  }
  std::ranges::stable_sort(found, {}, &std::pair<int, std::string>::first);
  std::vector<std::string> columns(found.size());
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = found[i].second;
  const bool is_timed = !found.empty() && found[0].first == 0;
  return {columns,
          columns.size() -
              (is_timed ? std::ranges::count(found, 2, &std::pair<int, std::string>::first) : 0)};
}

void AddTable(const Visit& visit, const v1::Run& run, const Results& results, Object& values) {
  auto [columns, wanted] = ColumnsOf(results);
  const std::size_t shown = std::min(wanted, kMostColumns);
  values.emplace("other_columns", IfAny(Join({columns.begin() + shown, columns.end()}, ", ")));
  columns.resize(shown);
  const bool has_history = run.state() == v1::RUN_STATE_FINISHED && run.repeat_of() == 0;
  Footnotes notes;
  Slice(visit, results.size()).Fill(values, [&](std::size_t index) {
    const v1::CaseResult& result = *results[index];
    List cells;
    std::string first;
    for (const std::string& column : columns) {
      const v1::Metric* metric = FindMetric(result, column);
      std::string text = metric != nullptr ? Quantity(metric->value(), metric->unit()) : "";
      if (column == "speedup" && result.reference() == result.name()) text = "ref";
      if (first.empty() && metric != nullptr) first = column;
      cells.emplace_back(text);
    }
    const v1::Metric* time = FindMetric(result, "time");
    const bool is_ok = result.status() == v1::CASE_STATUS_OK;
    const bool is_linked = has_history && !first.empty() && !visit.is_report();
    return Object{
        {"name", result.name()},
        {"link", IfAny(is_linked ? visit.Link(HistoryRoute(run, result.name(), first)) : "")},
        {"cells", cells},
        {"margin", time != nullptr ? Margin(time->interval(), time->value()) : ""},
        {"status", is_ok ? Data(false) : Data(Badge(Word(result.status())))},
        {"remark",
         Join({result.best() ? "best" : "", result.timer() == v1::TIMER_WALL ? "wall clock" : "",
               DescribePlace(result.conditions().device())},
              ", ")},
        {"marks",
         notes.Add(result.warnings(), IsFailure(result.status()) ? "" : result.message())}};
  });
  std::ranges::replace(columns, std::string("bandwidth_share"), "of ceiling");
  values.emplace("columns", TextsOf(columns));
  values.emplace("footnotes", notes.all());
}

// Of the first case that has any.
std::string DescribeConditions(const Results& results) {
  for (const v1::CaseResult* result : results) {
    const v1::Conditions& conditions = result->conditions();
    const double rate = conditions.calibration().copy_bytes_per_second();
    if (rate <= 0) continue;
    const std::string& driver = conditions.device().driver();
    return Join(
        {driver.empty() ? "" : "driver " + driver, "a plain copy moves " + Quantity(rate, "B/s")},
        " · ");
  }
  return "";
}

}  // namespace

Page RunPage(const Visit& visit, const std::string& ref) {
  const v1::Side side = visit.Get("side") == "baseline" ? v1::SIDE_BASELINE : v1::SIDE_CURRENT;
  const std::vector<v1::GetRunResponse> pages = ReadPages(visit, ref, side);
  const v1::Run& run = pages[0].run();
  const auto fits = NameFilter(visit);
  const std::string kernel = visit.Get("kernel");
  Results results;
  std::vector<Failed> failed;
  for (const v1::GetRunResponse& page : pages) {
    for (const v1::CaseResult& result : page.results()) {
      if (!fits(result.name()) || (!kernel.empty() && KernelOf(result) != kernel)) continue;
      results.push_back(&result);
      if (IsFailure(result.status())) failed.push_back({result.name(), result.message()});
    }
  }
  const bool is_narrowed = !kernel.empty() || !visit.Get("find").empty();
  Object values = {{"run", RunRow(visit, run)},
                   {"is_baseline", side == v1::SIDE_BASELINE},
                   {"outcome", DescribeOutcome(run)},
                   {"conditions", IfAny(DescribeConditions(results))},
                   {"notices", TextsOf(run.notices())},
                   {"compare", IfAny(HasEnded(run.state()) ? visit.Link(DiffRoute(run.id())) : "")},
                   {"find", visit.Get("find")},
                   {"kept", KeptFields(visit, {"find"})},
                   {"narrowed", IfAny(is_narrowed ? Count(results.size(), "case") : "")},
                   {"all_link", visit.LinkWith({{"kernel", ""}, {"find", ""}})},
                   {"has_cases", !results.empty()},
                   {"failures", Failures(visit, run.id(), side, failed)}};
  AddCharts(visit, results, values);
  AddTable(visit, run, results, values);
  return {"run", fmt::format("Run {} · {}", run.id(), run.project()), std::move(values),
          /*refreshes=*/!HasEnded(run.state())};
}

}  // namespace gpubench::web
