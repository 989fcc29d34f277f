#include <google/protobuf/util/time_util.h>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/parts.h"

namespace gpubench::web {
namespace {

constexpr int kRunsOfPage = 50;
constexpr std::int64_t kDaySeconds = 86'400;

google::protobuf::Timestamp Day(const Visit& visit, const std::string& name) {
  google::protobuf::Timestamp day;
  if (!google::protobuf::util::TimeUtil::FromString(visit.Get(name) + "T00:00:00Z", &day))
    throw Invalid(R"({}: "{}" is no day. Write it as in 2026-03-01.)", name,
                  Abridge(visit.Get(name), 100));
  return day;
}

v1::ListRunsRequest ListRequestOf(const Visit& visit) {
  v1::ListRunsRequest request;
  request.set_project(visit.Get("project"));
  request.set_branch(visit.Get("branch"));
  request.set_owner(visit.Get("user"));
  request.set_page_size(kRunsOfPage);
  request.set_page_token(visit.Get("before"));
  if (!visit.Get("since").empty()) *request.mutable_since() = Day(visit, "since");
  if (!visit.Get("until").empty())
    request.mutable_until()->set_seconds(Day(visit, "until").seconds() + kDaySeconds);
  if (const std::string label = visit.Get("label"); !label.empty()) {
    const std::size_t equals = label.find('=');
    if (equals == std::string::npos)
      throw Invalid(R"(label: "{}" is not KEY=VALUE.)", Abridge(label, 100));
    (*request.mutable_labels())[label.substr(0, equals)] = label.substr(equals + 1);
  }
  return request;
}

}  // namespace

Page RunsPage(const Visit& visit) {
  visit.caller.RequireCall("ListRuns");
  const auto listed = visit.queries.ListRuns(visit.caller, ListRequestOf(visit));
  List rows;
  for (const v1::Run& run : listed.runs()) rows.emplace_back(RunRow(visit, run));
  Object asked;
  for (const char* name : {"project", "branch", "user", "label", "since", "until"})
    asked.emplace(name, visit.Get(name));
  const std::string& older = listed.next_page_token();
  return {"runs",
          "Runs",
          {{"asked", asked},
           {"is_filtered", !KeptFields(visit, {"before"}).empty()},
           {"found", rows.empty() ? Data(false) : Data(Object{{"runs", rows}})},
           {"newest", IfAny(visit.Get("before").empty() ? "" : visit.LinkWith({{"before", ""}}))},
           {"older", IfAny(older.empty() ? "" : visit.LinkWith({{"before", older}}))}}};
}

}  // namespace gpubench::web
