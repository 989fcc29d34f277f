#include <memory>

#include "client/commands/flags.h"
#include "client/commands/presenter.h"
#include "client/commands/progress.h"

namespace gpubench::client {
namespace {

struct WatchOptions {
  RunChoice choice;
  Presenter presenter;
};

ExitCode Watch(const std::string& server, const WatchOptions& options) {
  options.presenter.RequireStoredBaseline();
  Connection daemon(server);
  return options.presenter.Conclude(daemon, FollowWithProgress(daemon, options.choice.Ref()));
}

}  // namespace

Subcommand WatchCommand() {
  const auto options = std::make_shared<WatchOptions>();
  return {.name = "watch",
          .summary = "Wait for a run and print its results or diff; Ctrl-C leaves it running",
          .examples = {"gpubench watch", "gpubench watch \"$(gpubench run --detach)\"",
                       "gpubench watch 12 --gate --output junit=verdicts.xml"},
          .groups = {{"Options", {options->choice.RefFlag("RUN")}},
                     options->presenter.StoredRunFlags(),
                     options->choice.ProjectFlags(),
                     options->presenter.OutputFlags()},
          .execute = [options](const std::string& server) { return Watch(server, *options); }};
}

}  // namespace gpubench::client
