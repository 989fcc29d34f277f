#include <fmt/format.h>

#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/rpc/runs.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

ExitCode CancelChosen(const std::string& server, const RunChoice& choice) {
  Connection daemon(server);
  const v1::Run run = Cancel(daemon, choice.Ref());
  if (run.state() == v1::RUN_STATE_CANCELLED) {
    Print(fmt::format("Run {} is cancelled, with {} of {} done.\n", run.id(), run.progress().done(),
                      Count(run.progress().total(), "case")));
  } else {
    Print(fmt::format("Run {} had already {}.\n", run.id(), Word(run.state())));
  }
  return ExitCode::kDone;
}

}  // namespace

Subcommand CancelCommand() {
  const auto choice = std::make_shared<RunChoice>();
  return {.name = "cancel",
          .summary = "End a run, and keep the results that it has",
          .examples = {"gpubench cancel", "gpubench cancel 12"},
          .groups = {{"Options", {choice->RefFlag("RUN")}}, choice->ProjectFlags()},
          .execute = [choice](const std::string& server) { return CancelChosen(server, *choice); }};
}

}  // namespace gpubench::client
