#include <fmt/format.h>

#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/rpc/connection.h"

namespace gpubench::client {
namespace {

struct BaselineOptions {
  RunChoice choice;
  std::string name;
  std::string device;
  bool moves = false;
  Output output;
};

ExitCode PrintMove(const v1::Pin& pin) {
  const std::string now =
      pin.run_id() == 0 ? "no longer pinned" : fmt::format("run {}", pin.run_id());
  const bool moved = pin.previous_run_id() != 0 && pin.previous_run_id() != pin.run_id();
  Print(Paragraph(
      fmt::format("{} is {} for {} on {}.{}", pin.name(), now, pin.project(), pin.device_model(),
                  moved ? fmt::format(" It was run {}.", pin.previous_run_id()) : ""),
      {}));
  return ExitCode::kDone;
}

ExitCode Set(const std::string& server, const BaselineOptions& options) {
  v1::SetPinRequest request;
  request.set_name(options.name);
  *request.mutable_run() = options.choice.Ref();
  return PrintMove(Connection(server).Call(&Stub::SetPin, request).pin());
}

ExitCode List(const std::string& server, const BaselineOptions& options) {
  v1::ListPinsRequest request;
  request.set_project(options.choice.NamedProject());
  request.set_moves(options.moves);
  options.output.Emit(PinsReport(Connection(server).Call(&Stub::ListPins, request), options.moves));
  return ExitCode::kDone;
}

ExitCode Remove(const std::string& server, const BaselineOptions& options) {
  v1::RemovePinRequest request;
  request.set_name(options.name);
  request.set_project(options.choice.Project());
  request.set_device_model(options.device);
  return PrintMove(Connection(server).Call(&Stub::RemovePin, request).pin());
}

}  // namespace

Subcommand BaselineCommand() {
  const auto options = std::make_shared<BaselineOptions>();
  const Flag name = RequiredArgument("NAME", "Such as release or v1.2", options->name);
  const Flag moves = {"--moves", "", "List who set, moved or removed a name, and when",
                      [options](const std::string&) { options->moves = true; }};
  const Flag device = TextFlag(
      "--device", "MODEL", "Part of a model's name, if it is pinned for several", options->device);
  const FlagGroup project = options->choice.ProjectFlags();
  return {
      .name = "baseline",
      .summary = "Pin a run under a name, to compare with later",
      .examples = {"gpubench baseline set release", "gpubench run --against release"},
      .children = {
          {.name = "set",
           .summary = "Pin a run, for its project and device model, or move the name to it",
           .examples = {"gpubench baseline set release",
                        "gpubench baseline set v1.2 commit:3fa9c1d"},
           .groups = {{"Options", {name, options->choice.RefFlag("RUN")}}, project},
           .execute = [options](const std::string& server) { return Set(server, *options); }},
          {.name = "list",
           .summary = "List the pinned names, of all projects or of one",
           .examples = {"gpubench baseline list", "gpubench baseline list -s . --moves"},
           .groups = {{"Options", {moves}}, project, options->output.Flags()},
           .execute = [options](const std::string& server) { return List(server, *options); }},
          {.name = "remove",
           .summary = "Remove a name; the run and the record of the name's moves stay",
           .examples = {"gpubench baseline remove release --device h100"},
           .groups = {{"Options", {name, device}}, project},
           .execute = [options](const std::string& server) { return Remove(server, *options); }}}};
}

}  // namespace gpubench::client
