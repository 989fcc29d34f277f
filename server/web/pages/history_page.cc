#include <algorithm>

#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/quantity.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/web/chart.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/parts.h"

namespace gpubench::web {
namespace {

v1::GetHistoryRequest RequestOf(const Visit& visit) {
  v1::GetHistoryRequest request;
  request.set_case_name(visit.Get("case"));
  request.set_metric(visit.Get("metric"));
  request.set_project(visit.Get("project"));
  request.set_device_model(visit.Get("device"));
  request.set_branch(visit.Get("branch"));
  request.set_limit(visit.Whole("limit", 200));
  const std::string mode = visit.Get("mode");
  if (!mode.empty() && mode != "cold" && mode != "warm")
    throw Invalid(R"(mode: "{}" is neither cold nor warm.)", Abridge(mode, 100));
  if (!mode.empty()) request.set_mode(mode == "cold" ? v1::MODE_COLD : v1::MODE_WARM);
  const std::string word = visit.Get("timer");
  for (const v1::Timer timer : {v1::TIMER_DEVICE, v1::TIMER_KERNEL, v1::TIMER_WALL}) {
    if (word == Word(timer)) request.set_timer(timer);
  }
  if (word != Word(request.timer()))
    throw Invalid(R"(timer: "{}" is not device, kernel or wall.)", Abridge(word, 100));
  return request;
}

std::string ChangeOf(const v1::ChangePoint& change) {
  return change.has_change() ? Change(change.change()) : "";
}

Chart ChartOf(const Visit& visit, const v1::History& history) {
  Chart chart{.x = {"commit or run, oldest first"}, .y = {history.metric(), history.unit()}};
  Series values{history.metric() + ", with its 95% interval"};
  for (const v1::HistoryPoint& point : history.points()) {
    const std::string run = fmt::format("run {}", point.run_id());
    const std::string& commit = point.git().commit();
    Point& drawn = values.points.emplace_back(Point{
        .x = static_cast<double>(chart.x.labels.size()),
        .y = point.value(),
        .tip =
            Join({Quantity(point.value(), history.unit()), run, DescribeGit(point.git())}, " · "),
        .link = visit.Link(RunRoute(point.run_id()))});
    if (point.has_interval()) {
      drawn.low = point.interval().low();
      drawn.high = point.interval().high();
    }
    chart.x.labels.push_back(
        commit.empty() ? run : commit.substr(0, 8) + (point.git().dirty() ? "+" : ""));
  }
  chart.series.push_back(values);
  if (history.changes().empty()) return chart;
  Series levels{"median between changes", Series::Kind::kGuide};
  levels.points.push_back({.x = 0, .y = history.changes(0).before()});
  for (const v1::ChangePoint& change : history.changes()) {
    const double x = change.index() - 0.5;
    levels.points.insert(levels.points.end(), {{x, change.before()}, {x, change.after()}});
    chart.marks.push_back({x, Join({ChangeOf(change), Word(change.verdict())}, " ")});
  }
  levels.points.push_back({history.points_size() - 1.0, history.changes().rbegin()->after()});
  chart.series.push_back(levels);
  return chart;
}

List ChangesOf(const Visit& visit, const v1::History& history) {
  List changes;
  for (const v1::ChangePoint& change : history.changes()) {
    const v1::HistoryPoint& before = history.points(static_cast<int>(change.index()) - 1);
    const v1::HistoryPoint& after = history.points(static_cast<int>(change.index()));
    Object row = Badge(Word(change.verdict()));
    if (history.better() != v1::BETTER_NONE)
      row["sign"] = change.after() > change.before() ? "▲" : "▼";
    const Query query = {{"baseline", std::to_string(before.run_id())},
                         {"case", after.case_name()}};
    row.insert({{"created", TimeOf(after.created())},
                {"commits", CommitRange(before.git(), after.git())},
                {"before", Quantity(change.before(), history.unit())},
                {"after", Quantity(change.after(), history.unit())},
                {"change", ChangeOf(change)},
                {"runs", fmt::format("run {} against {}", after.run_id(), before.run_id())},
                {"link", visit.Link(DiffRoute(after.run_id(), query))}});
    changes.emplace_back(row);
  }
  std::ranges::reverse(changes);
  return changes;
}

std::vector<std::string> MetricsOf(const Visit& visit, const v1::HistoryPoint& point) {
  std::vector<std::string> names;
  if (const auto result = WholeCase(visit, point.run_id(), v1::SIDE_CURRENT, point.case_name())) {
    for (const v1::Metric& metric : result->metrics()) names.push_back(metric.name());
  }
  return names;
}

}  // namespace

Page HistoryPage(const Visit& visit) {
  visit.caller.RequireCall("GetHistory");
  if (visit.Get("case").empty())
    throw Invalid("Name a case, or follow one's link on a run's page.");
  const v1::History history = visit.queries.GetHistory(visit.caller, RequestOf(visit)).history();
  List points;
  for (auto point = history.points().rbegin(); point != history.points().rend(); ++point) {
    points.emplace_back(
        Object{{"id", std::to_string(point->run_id())},
               {"link", visit.Link(RunRoute(point->run_id()))},
               {"created", TimeOf(point->created())},
               {"value", Quantity(point->value(), history.unit())},
               {"margin", Margin(point->interval(), point->value())},
               {"git", DescribeGit(point->git())},
               {"then_named",
                IfAny(point->case_name() == history.case_name() ? "" : point->case_name())}});
  }
  return {"history",
          history.case_name() + " · history",
          {{"case", history.case_name()},
           {"metric", history.metric()},
           {"scope", Join({history.project(), history.device_model(), Word(history.mode()),
                           DescribeTimer(history.timer()), Count(points.size(), "run")},
                          " · ")},
           {"metrics", Choices(visit, "metric", MetricsOf(visit, *history.points().rbegin()),
                               history.metric())},
           {"branch", visit.Get("branch")},
           {"kept", KeptFields(visit, {"branch"})},
           {"charts", List{Describe(ChartOf(visit, history))}},
           {"has_changes", !history.changes().empty()},
           {"changes", ChangesOf(visit, history)},
           {"points", points}}};
}

}  // namespace gpubench::web
