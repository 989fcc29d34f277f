// The reports on pinned names and on aliases.
#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include "client/format/csv.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "client/format/text.h"
#include "proto/common/describe.h"

namespace gpubench::client {
namespace {

std::string PinsTable(const v1::ListPinsResponse& response, bool moves, const Style& style) {
  if (response.pins().empty())
    return "No run is pinned. `gpubench baseline set NAME` pins your latest.\n";
  Table table({{"name"},
               {"run", Column::Kind::kNumber},
               {"was", Column::Kind::kNumber},
               {"project", Column::Kind::kWrapping},
               {"device", Column::Kind::kWrapping},
               {"moved"},
               {"by"}});
  for (const v1::Pin& pin : response.pins()) {
    table.Add({{pin.name()},
               {pin.run_id() == 0 ? "removed" : std::to_string(pin.run_id())},
               {moves && pin.previous_run_id() != 0 ? std::to_string(pin.previous_run_id()) : ""},
               {pin.project()},
               {pin.device_model()},
               {LocalTime(pin.moved())},
               {pin.moved_by()}});
  }
  return table.Render(style);
}

std::string PinsCsv(const v1::ListPinsResponse& response) {
  Csv csv("name,run,previous_run,project,device,moved,moved_by");
  for (const v1::Pin& pin : response.pins()) {
    csv.Text(pin.name()).Number(pin.run_id(), pin.run_id() != 0);
    csv.Number(pin.previous_run_id(), pin.previous_run_id() != 0);
    csv.Text(pin.project()).Text(pin.device_model());
    csv.Text(google::protobuf::util::TimeUtil::ToString(pin.moved())).Text(pin.moved_by()).EndRow();
  }
  return csv.text();
}

std::string AliasesTable(const v1::ListAliasesResponse& response, const Style& style) {
  if (response.aliases().empty()) {
    return Paragraph(fmt::format("The project {} has no aliases.", response.project()), style);
  }
  Table table({{"old name", Column::Kind::kWrapping}, {"new name", Column::Kind::kWrapping}});
  for (const v1::Alias& alias : response.aliases())
    table.Add({{alias.old_name()}, {alias.new_name()}});
  return Paragraph(response.project(), style, "Project: ") + '\n' + table.Render(style);
}

std::string AliasesCsv(const v1::ListAliasesResponse& response) {
  Csv csv("project,old_name,new_name");
  for (const v1::Alias& alias : response.aliases()) {
    csv.Text(response.project()).Text(alias.old_name()).Text(alias.new_name()).EndRow();
  }
  return csv.text();
}

}  // namespace

Report PinsReport(const v1::ListPinsResponse& response, bool moves) {
  return {
      .message = response,
      .table = [&response, moves](const Style& style) { return PinsTable(response, moves, style); },
      .csv = [&] { return PinsCsv(response); }};
}

Report AliasesReport(const v1::ListAliasesResponse& response) {
  return {.message = response,
          .table = [&](const Style& style) { return AliasesTable(response, style); },
          .csv = [&] { return AliasesCsv(response); }};
}

}  // namespace gpubench::client
