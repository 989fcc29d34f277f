#include <algorithm>
#include <memory>

#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/searches.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/common/packed.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/parts.h"
#include "server/web/pages/search_charts.h"
#include "server/web/pages/sweep.h"

namespace gpubench::web {
namespace {

using analysis::FindMetric;
using Results = Packed<v1::CaseResult>;

constexpr std::size_t kMostCharts = 36;
constexpr std::size_t kMostChartsOfReport = 120;
constexpr std::size_t kMostColumns = 6;
// Of one kernel. No more would fit into its charts.
constexpr std::size_t kMostCharted = 20'000;

// The results that the page is about, and what is gathered from them as they are read.
struct Shown {
  v1::Run run;
  Results results;
  // Each kernel, with its places in `results`.
  std::vector<std::pair<std::string, std::vector<std::size_t>>> kernels;
  // Each metric, after its rank: 0 for time, 1 for what follows from it and for signals, 2 for the
  // rest.
  std::vector<std::pair<int, std::string>> columns;
  std::string conditions;
  Failures failures;
};

void AddColumns(const v1::CaseResult& result, Shown& shown) {
  for (const v1::Metric& metric : result.metrics()) {
    if (metric.kind() == v1::METRIC_KIND_KERNEL_TIME) continue;
    const bool is_aside =
        metric.kind() == v1::METRIC_KIND_RESOURCE || metric.kind() == v1::METRIC_KIND_COMPILE_TIME;
    const std::pair column(metric.name() == "time" ? 0 : 1 + int{is_aside}, metric.name());
    if (shown.columns.size() < 4 * kMostColumns && std::ranges::count(shown.columns, column) == 0)
      shown.columns.push_back(column);
  }
}

// Empty for a case that has no calibration.
std::string DescribeConditions(const v1::Conditions& conditions) {
  const double rate = conditions.calibration().copy_bytes_per_second();
  if (rate <= 0) return "";
  const std::string& driver = conditions.device().driver();
  return Join(
      {driver.empty() ? "" : "driver " + driver, "a plain copy moves " + Quantity(rate, "B/s")},
      " · ");
}

Shown ReadShown(const Visit& visit, const std::string& ref, v1::Side side) {
  visit.caller.RequireCall("GetRun");
  const auto fits = NameFilter(visit);
  const std::string kernel = visit.Get("kernel");
  v1::GetRunRequest request;
  request.mutable_run()->set_ref(ref);
  request.set_side(side);
  Shown shown;
  std::map<std::string, std::size_t> places;
  do {
    const v1::GetRunResponse page = visit.queries.GetRun(visit.caller, request);
    if (request.page_token().empty()) shown.run = page.run();
    request.set_page_token(page.next_page_token());
    for (const v1::CaseResult& result : page.results()) {
      if (!fits(result.name()) || (!kernel.empty() && KernelOf(result) != kernel)) continue;
      const auto [place, is_new] = places.emplace(KernelOf(result), shown.kernels.size());
      if (is_new) shown.kernels.push_back({place->first, {}});
      shown.kernels[place->second].second.push_back(shown.results.size());
      shown.results.Add(result);
      AddColumns(result, shown);
      if (shown.conditions.empty()) shown.conditions = DescribeConditions(result.conditions());
      if (IsFailure(result.status())) shown.failures.Add(result.name(), result.message());
    }
  } while (!request.page_token().empty());
  return shown;
}

std::string Chosen(const std::string& asked, const std::vector<std::string>& choices) {
  return std::ranges::count(choices, asked) > 0 ? asked : choices.at(0);
}

void AddCharts(const Visit& visit, const Shown& shown, Object& values) {
  const auto& kernels = shown.kernels;
  const std::size_t most = visit.is_report() ? kMostChartsOfReport : kMostCharts;
  const std::size_t share =
      std::max<std::size_t>(most / std::max<std::size_t>(kernels.size(), 1), 2);
  List sections;
  std::size_t drawn = 0;
  std::size_t seen = 0;
  for (; seen < kernels.size() && drawn < most; ++seen) {
    const std::vector<std::size_t>& places = kernels[seen].second;
    std::vector<v1::CaseResult> results(std::min(places.size(), kMostCharted));
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = shown.results[places[i]];
    const Sweep sweep(results);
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
        {"undrawn", IfAny(places.size() > results.size() ? "More charts"
                          : count > charts.size() ? Count(count - charts.size(), "more chart")
                                                  : "")}});
  }
  values.emplace("kernels", sections);
  values.emplace("other_kernels",
                 IfAny(seen < kernels.size() ? Count(kernels.size() - seen, "more kernel") : ""));
}

void AddSearches(const Visit& visit, const Shown& shown, Object& values) {
  const std::size_t most = visit.is_report() ? kMostChartsOfReport : kMostCharts;
  List sections;
  std::size_t drawn = 0;
  for (const auto& [kernel, places] : shown.kernels) {
    std::vector<v1::CaseResult> results(std::min(places.size(), kMostCharted));
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = shown.results[places[i]];
    for (const v1::Search& search : shown.run.searches()) {
      if (std::ranges::none_of(results, [&](const auto& one) { return IsOf(search, one); }))
        continue;
      List charts;
      for (const Chart& chart : drawn < most ? SearchCharts(search, results) : std::vector<Chart>())
        charts.emplace_back(Describe(chart));
      drawn += charts.size();
      sections.emplace_back(Object{
          {"name", SearchName(search)}, {"standing", DescribeSearch(search)}, {"charts", charts}});
    }
  }
  values.emplace("searches", sections);
}

// The columns by their ranks, and how many of them to show. As in a terminal, the last rank is
// shown only where nothing was timed.
std::pair<std::vector<std::string>, std::size_t> ColumnsOf(
    std::vector<std::pair<int, std::string>> found) {
  std::ranges::stable_sort(found, {}, &std::pair<int, std::string>::first);
  std::vector<std::string> columns(found.size());
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = found[i].second;
  const bool is_timed = !found.empty() && found[0].first == 0;
  return {columns,
          columns.size() -
              (is_timed ? std::ranges::count(found, 2, &std::pair<int, std::string>::first) : 0)};
}

void AddTable(const Visit& visit, const std::shared_ptr<const Shown>& all, Object& values) {
  auto [columns, wanted] = ColumnsOf(all->columns);
  std::size_t shown = std::min(wanted, kMostColumns);
  // What is charted on request gets a column too.
  const auto charted = std::find(columns.begin() + shown, columns.end(), visit.Get("metric"));
  if (charted != columns.end()) std::rotate(columns.begin() + shown++, charted, charted + 1);
  values.emplace("other_columns", IfAny(Join({columns.begin() + shown, columns.end()}, ", ")));
  columns.resize(shown);
  const bool has_history = all->run.state() == v1::RUN_STATE_FINISHED &&
                           all->run.repeat_of() == 0 && all->run.searches().empty();
  Slice(visit, all->results.size())
      .Fill(values, [&visit, all, columns = columns, has_history](std::size_t index,
                                                                  Footnotes& notes) {
        const v1::CaseResult result = all->results[index];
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
        return Object{{"name", result.name()},
                      {"link", IfAny(is_linked ? visit.Link(HistoryRoute(all->run, result.name(),
                                                                         first, result.timer()))
                                               : "")},
                      {"cells", cells},
                      {"margin", time != nullptr ? Margin(time->interval(), time->value()) : ""},
                      {"status", is_ok ? Data(false) : Data(Badge(Word(result.status())))},
                      {"remark", Join({result.best() ? "best" : "", DescribeTimer(result.timer()),
                                       DescribePlace(result.conditions().device())},
                                      ", ")},
                      {"marks", notes.Add(result.warnings(),
                                          IsFailure(result.status()) ? "" : result.message())}};
      });
  std::ranges::replace(columns, std::string("bandwidth_share"), "of ceiling");
  values.emplace("columns", TextsOf(columns));
}

}  // namespace

Page RunPage(const Visit& visit, const std::string& ref) {
  const v1::Side side = visit.Get("side") == "baseline" ? v1::SIDE_BASELINE : v1::SIDE_CURRENT;
  const auto shown = std::make_shared<const Shown>(ReadShown(visit, ref, side));
  const v1::Run& run = shown->run;
  const Results& results = shown->results;
  const bool is_narrowed = !visit.Get("kernel").empty() || !visit.Get("find").empty();
  Object values = {{"run", RunRow(visit, run)},
                   {"is_baseline", side == v1::SIDE_BASELINE},
                   {"outcome", DescribeOutcome(run)},
                   {"conditions", IfAny(shown->conditions)},
                   {"notices", TextsOf(run.notices())},
                   {"compare", IfAny(HasEnded(run.state()) ? visit.Link(DiffRoute(run.id())) : "")},
                   {"find", visit.Get("find")},
                   {"kept", KeptFields(visit, {"find"})},
                   {"narrowed", IfAny(is_narrowed ? Count(results.size(), "case") : "")},
                   {"all_link", visit.LinkWith({{"kernel", ""}, {"find", ""}})},
                   {"has_cases", results.size() > 0},
                   {"failures", shown->failures.Describe(visit, run.id(), side)}};
  (run.searches().empty() ? AddCharts : AddSearches)(visit, *shown, values);
  AddTable(visit, shown, values);
  return {"run", fmt::format("Run {} · {}", run.id(), run.project()), std::move(values),
          /*refreshes=*/!HasEnded(run.state())};
}

}  // namespace gpubench::web
