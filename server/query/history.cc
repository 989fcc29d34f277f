// One case from run to run.
#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "proto/common/error.h"
#include "proto/common/labels.h"
#include "proto/common/text.h"
#include "server/analysis/change_points.h"
#include "server/analysis/timers.h"
#include "server/analysis/verdict.h"
#include "server/plan/aliases.h"
#include "server/query/ancestry.h"
#include "server/query/queries.h"
#include "server/records/names.h"
#include "server/records/request_checks.h"
#include "storage/names.h"
#include "storage/results.h"
#include "storage/runs.h"

namespace gpubench::query {
namespace {

using google::protobuf::util::TimeUtil;

constexpr std::uint32_t kDefaultPoints = 100;
constexpr std::uint32_t kMaxPoints = 2000;
constexpr int kNamesShown = 10;
constexpr int kNamesSearched = 2000;

std::string FindCase(storage::Database& db, const v1::GetHistoryRequest& request) {
  const std::string& asked = request.case_name();
  const auto project = records::IfSet(request.project());
  bool exact = false;
  storage::VisitCase(db, asked, project, [&](storage::Observation&) { return !(exact = true); });
  if (exact) return asked;
  const std::vector<std::string> names =
      storage::FindCaseNames(db, Abridge(asked, 1000) + "*", project, kNamesShown + 1);
  if (names.empty()) {
    throw Error(Code::kNotFound, "{}",
                UnknownName("case", asked, "measured cases",
                            storage::FindCaseNames(db, "*", project, kNamesSearched)));
  }
  if (names.size() > 1) {
    throw Invalid("\"{}\" fits several cases. Give one of them:\n{}{}", asked,
                  fmt::join(names | std::views::take(kNamesShown), "\n"),
                  names.size() > kNamesShown ? "\nand more" : "");
  }
  return names[0];
}

// Gathers the points of one series, whose project, model, mode and timer are those of the first it
// sees.
class Series {
 public:
  Series(storage::Database& db, const v1::GetHistoryRequest& request)
      : request_(request),
        is_whole_model_(!request.device_model().empty() &&
                        !storage::FindRuns(db,
                                           {.project = records::IfSet(request.project()),
                                            .device_model = request.device_model()},
                                           1)
                             .empty()),
        limit_(std::min(request.limit() == 0 ? kDefaultPoints : request.limit(), kMaxPoints)) {
    history_.set_metric(request.metric().empty() ? "time" : request.metric());
  }

  void Gather(storage::Database& db, const std::string& name) {
    std::uint32_t taken = 0;
    storage::VisitCase(
        db, name, records::IfSet(points_.empty() ? request_.project() : history_.project()),
        [&](storage::Observation& seen) { return !Take(name, seen) || ++taken < Gathered(); });
  }

  // Throws Error if there is no point.
  const std::string& Project(const std::string& name) const {
    if (!points_.empty()) return history_.project();
    if (metrics_.empty())
      throw Error(Code::kNotFound,
                  "No finished run with that device, mode, timer and branch has measured {}.",
                  name);
    throw Error(Code::kNotFound, "{}",
                UnknownName("metric", history_.metric(), "metrics of " + name,
                            {metrics_.begin(), metrics_.end()}));
  }

  v1::History Finish(storage::Database& db) {
    while (points_.size() > Gathered()) points_.erase(points_.begin());
    std::vector<v1::HistoryPoint> points;
    points.reserve(points_.size());
    for (const auto& [id, point] : points_) points.push_back(point);
    history_.set_case_name(points.back().case_name());
    Ancestry ancestry(db);
    if (!request_.branch().empty()) points = ancestry.Sorted(points);
    points.erase(points.begin(),
                 points.end() - std::min<std::ptrdiff_t>(limit_, std::ssize(points)));
    std::vector<double> values;
    values.reserve(points.size());
    for (const v1::HistoryPoint& point : points)
      values.push_back((*history_.add_points() = point).value());
    for (v1::ChangePoint& change :
         analysis::FindChangePoints(values, threshold_, history_.better())) {
      change.set_commits(
          ancestry.CommitsBetween(points[change.index() - 1], points[change.index()]));
      *history_.add_changes() = std::move(change);
    }
    return history_;
  }

 private:
  // The newest runs may be of old commits, so a branch's newest commits are looked for among more.
  std::uint32_t Gathered() const {
    constexpr std::uint32_t kMore = 200;
    return limit_ + (request_.branch().empty() ? 0 : kMore);
  }

  bool Belongs(const v1::Run& run) const {
    if (run.labels().contains(kBisectLabel)) return false;
    if (!request_.branch().empty() && (run.git().dirty() || run.git().pull_request() != 0 ||
                                       run.git().branch() != request_.branch()))
      return false;
    if (!points_.empty())
      return run.device_model() == history_.device_model() &&
             run.config().mode() == history_.mode();
    return (is_whole_model_ ? request_.device_model() == run.device_model()
                            : records::FitsModel(request_.device_model(), run.device_model())) &&
           (request_.mode() == v1::MODE_UNSPECIFIED || request_.mode() == run.config().mode());
  }

  bool TakesTimer(v1::Timer timer) const {
    if (!points_.empty()) return analysis::AreComparable(timer, history_.timer());
    return request_.timer() == v1::TIMER_UNSPECIFIED || request_.timer() == timer;
  }

  bool Take(const std::string& name, const storage::Observation& seen) {
    if (!Belongs(seen.run) || !TakesTimer(seen.timer)) return false;
    const auto metric = std::ranges::find(seen.metrics, history_.metric(), &v1::Metric::name);
    if (metric == seen.metrics.end()) {
      for (const v1::Metric& other : seen.metrics) metrics_.insert(other.name());
      return false;
    }
    if (points_.empty()) {
      history_.set_unit(metric->unit());
      history_.set_better(metric->better());
      history_.set_project(seen.run.project());
      history_.set_device_model(seen.run.device_model());
      history_.set_mode(seen.run.config().mode());
      threshold_ = metric->exact() ? 0 : analysis::kPairedThreshold;
      if (metric->has_threshold()) threshold_ = metric->threshold();
    }
    if (history_.timer() == v1::TIMER_UNSPECIFIED) history_.set_timer(seen.timer);
    v1::HistoryPoint point;
    point.set_run_id(seen.run.id());
    *point.mutable_created() = seen.run.created();
    *point.mutable_git() = seen.run.git();
    point.set_case_name(name);
    point.set_value(metric->value());
    if (metric->has_interval()) *point.mutable_interval() = metric->interval();
    points_.emplace(std::pair(TimeUtil::TimestampToMicroseconds(seen.run.created()), seen.run.id()),
                    std::move(point));
    return true;
  }

  const v1::GetHistoryRequest& request_;
  // "L4" is then not taken for a part of "L40S".
  const bool is_whole_model_;
  const std::uint32_t limit_;
  v1::History history_;
  double threshold_ = 0;
  // By date, and then by run.
  std::map<std::pair<std::int64_t, std::int64_t>, v1::HistoryPoint> points_;
  // Those that the case has, should it lack the one asked for.
  std::set<std::string> metrics_;
};

}  // namespace

v1::GetHistoryResponse Queries::GetHistory(const access::Caller& caller,
                                           v1::GetHistoryRequest request) {
  request.set_project(caller.Within(request.project()).value_or(""));
  const std::string name = FindCase(db_, request);
  Series series(db_, request);
  series.Gather(db_, name);
  const Aliases aliases(storage::FindAliases(db_, series.Project(name)));
  for (const std::string& other : aliases.Ancestry(aliases.Lineage(name).back())) {
    if (other != name) series.Gather(db_, other);
  }
  // A run that has the case under its own name keeps that point.
  for (const std::string& other : OnOtherDevices(name)) series.Gather(db_, other);
  v1::GetHistoryResponse response;
  *response.mutable_history() = series.Finish(db_);
  return response;
}

}  // namespace gpubench::query
