#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/commands/progress.h"

namespace gpubench::client {
namespace {

struct WatchOptions {
  RunChoice choice;
  Output output;
};

ExitCode Watch(const std::string& server, const WatchOptions& options) {
  Connection daemon(server);
  const v1::GetRunResponse results = FollowWithProgress(daemon, options.choice.Ref());
  options.output.Emit(ResultsReport(results));
  return ExitCodeOf(results.run());
}

}  // namespace

Subcommand WatchCommand() {
  const auto options = std::make_shared<WatchOptions>();
  return {.name = "watch",
          .summary = "Wait for a run and print its results; Ctrl-C leaves it running",
          .examples = {"gpubench watch", "gpubench watch \"$(gpubench run --detach)\""},
          .groups = {{"Options", {options->choice.RefFlag("RUN")}},
                     options->choice.ProjectFlags(),
                     options->output.Flags()},
          .execute = [options](const std::string& server) { return Watch(server, *options); }};
}

}  // namespace gpubench::client
