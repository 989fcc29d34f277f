#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "client/format/csv.h"
#include "client/format/notes.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "client/format/text.h"
#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

using google::protobuf::util::TimeUtil;

Cell CasesCell(const v1::Progress& progress) {
  std::string text = std::to_string(progress.total());
  if (progress.done() != progress.total()) text = fmt::format("{}/{}", progress.done(), text);
  if (progress.failed() == 0) return {text};
  return {fmt::format("{} ({} failed)", text, progress.failed()), Colour::kRed};
}

Cell StateCell(v1::RunState state) {
  if (state == v1::RUN_STATE_FINISHED) return {Word(state)};
  return {Word(state), state == v1::RUN_STATE_FAILED ? Colour::kRed : Colour::kYellow};
}

std::string RunsTable(const v1::ListRunsResponse& response, const Style& style) {
  if (response.runs().empty()) return "No runs. Make one with `gpubench run` or `gpubench post`.\n";
  const bool labelled = std::ranges::any_of(
      response.runs(), [](const v1::Run& run) { return !run.labels().empty(); });
  Table table({{"run", Column::Kind::kNumber},
               {"submitted"},
               {"state"},
               {"cases"},
               {"project", Column::Kind::kWrapping},
               {"device", Column::Kind::kText, 2},
               {"mode", Column::Kind::kText, 1},
               {"owner", Column::Kind::kText, 2},
               {"commit", Column::Kind::kWrapping, 1},
               {labelled ? "labels" : "", Column::Kind::kWrapping, 2}});
  for (const v1::Run& run : response.runs()) {
    table.Add({{std::to_string(run.id())},
               {LocalTime(run.created())},
               StateCell(run.state()),
               CasesCell(run.progress()),
               {run.project()},
               {run.device_model()},
               {DescribeMethod(run)},
               {run.owner()},
               {DescribeGit(run.git())},
               {DescribeLabels(run)}});
  }
  const bool more = !response.next_page_token().empty();
  return table.Render(style) + (more ? "There are older runs: raise --limit to see them.\n" : "");
}

std::string RunsCsv(const std::vector<v1::Run>& runs) {
  Csv csv(
      "run,state,project,owner,device,mode,goal,commit,branch,dirty,created,ended,cases,done,"
      "failed,skipped,pull_request,labels");
  for (const v1::Run& run : runs) {
    const v1::Progress& progress = run.progress();
    csv.Number(run.id()).Text(Word(run.state())).Text(run.project()).Text(run.owner());
    csv.Text(run.device_model()).Text(Word(run.config().mode())).Text(Word(run.config().goal()));
    csv.Text(run.git().commit())
        .Text(run.git().branch())
        .Text(run.git().dirty() ? "true" : "false");
    csv.Text(TimeUtil::ToString(run.created()));
    csv.Text(run.has_ended() ? TimeUtil::ToString(run.ended()) : "");
    csv.Number(progress.total()).Number(progress.done());
    csv.Number(progress.failed()).Number(progress.skipped());
    csv.Number(run.git().pull_request(), run.git().pull_request() != 0)
        .Text(DescribeLabels(run))
        .EndRow();
  }
  return csv.text();
}

Cell DeviceCell(const v1::DeviceStatus& status) {
  const std::string holder =
      status.run_id() == 0 ? ""
                           : Join({fmt::format("run {}", status.run_id()), status.owner()}, " of ");
  if (status.state() == v1::DEVICE_STATE_UNALLOCATED) return {Word(status.state())};
  if (status.state() <= v1::DEVICE_STATE_IN_SERVICE)
    return holder.empty() ? Cell{"free", Colour::kGreen} : Cell{holder};
  return {Join({Word(status.state()), holder}, ", "),
          status.state() == v1::DEVICE_STATE_FAILED ? Colour::kRed : Colour::kYellow};
}

std::string StatusTable(const v1::GetStatusResponse& response, const Style& style) {
  Table devices({{"device"},
                 {"node"},
                 {"model", Column::Kind::kWrapping},
                 {"arch"},
                 {"memory", Column::Kind::kNumber},
                 {"driver", Column::Kind::kText, 1},
                 {"state"}});
  std::vector<std::string> notices(response.notices().begin(), response.notices().end());
  for (const v1::DeviceStatus& status : response.devices()) {
    const v1::Device& device = status.device();
    devices.Add({{device.id()},
                 {DescribePlace(device)},
                 {device.model()},
                 {device.arch()},
                 {device.memory_bytes() > 0 ? Quantity(device.memory_bytes(), "B") : ""},
                 {device.driver()},
                 DeviceCell(status)});
    if (!status.reason().empty()) notices.push_back(device.id() + ": " + status.reason());
  }
  Table runs({{"run", Column::Kind::kNumber},
              {"state"},
              {"cases"},
              {"owner"},
              {"project", Column::Kind::kWrapping},
              {"activity", Column::Kind::kWrapping}});
  for (const v1::Run& run : response.runs()) {
    runs.Add({{std::to_string(run.id())},
              StateCell(run.state()),
              CasesCell(run.progress()),
              {run.owner()},
              {run.project()},
              {DescribeActivity(run.progress())}});
  }
  return Join({Paragraph(response.version(), style, "gpubenchd "), devices.Render(style),
               response.runs().empty() ? "No run is queued or running.\n" : runs.Render(style),
               Notices(notices, style)},
              "\n");
}

std::string StatusCsv(const v1::GetStatusResponse& response) {
  Csv csv("device,model,arch,memory,driver,run,owner,state,reason,node");
  for (const v1::DeviceStatus& status : response.devices()) {
    const v1::Device& device = status.device();
    csv.Text(device.id()).Text(device.model()).Text(device.arch()).Number(device.memory_bytes());
    csv.Text(device.driver()).Number(status.run_id(), status.run_id() != 0);
    csv.Text(status.owner()).Text(Word(status.state())).Text(status.reason());
    csv.Text(device.node()).EndRow();
  }
  return csv.text();
}

}  // namespace

Report SubmittedReport(const v1::SubmitRunResponse& response) {
  return {.message = response,
          .table = [&](const Style&) { return fmt::format("{}\n", response.run().id()); },
          .csv = [&] { return RunsCsv({response.run()}); }};
}

Report RunsReport(const v1::ListRunsResponse& response) {
  return {.message = response,
          .table = [&](const Style& style) { return RunsTable(response, style); },
          .csv = [&] { return RunsCsv({response.runs().begin(), response.runs().end()}); }};
}

Report StatusReport(const v1::GetStatusResponse& response) {
  return {.message = response,
          .table = [&](const Style& style) { return StatusTable(response, style); },
          .csv = [&] { return StatusCsv(response); },
          .notices = {response.notices().begin(), response.notices().end()}};
}

std::string ProgressBar(const v1::Run& run, std::size_t width) {
  const v1::Progress& progress = run.progress();
  const std::size_t cells = std::min<std::size_t>(24, width / 5);
  const std::size_t filled = cells * progress.done() / std::max(1U, progress.total());
  std::string bar;
  for (std::size_t i = 0; i < cells; ++i) bar += i < filled ? "█" : "░";
  const std::string line =
      Join({bar, fmt::format("{}/{}", progress.done(), progress.total()),
            progress.failed() > 0 ? fmt::format("({} failed)", progress.failed()) : "",
            Printable(Join({progress.step(), DescribeActivity(progress)}, " · "))},
           " ");
  // Writing in the last column makes some terminals start a new line.
  return std::string(Clip(line, width - 1));
}

}  // namespace gpubench::client
