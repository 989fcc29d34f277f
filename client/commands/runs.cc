#include "client/rpc/runs.h"

#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"

namespace gpubench::client {
namespace {

struct RunsOptions {
  RunChoice choice;
  std::uint32_t limit = 20;
  Output output;
};

ExitCode Runs(const std::string& server, const RunsOptions& options) {
  Connection daemon(server);
  options.output.Emit(RunsReport(ListRuns(daemon, options.choice.NamedProject(), options.limit)));
  return ExitCode::kDone;
}

}  // namespace

Subcommand RunsCommand() {
  const auto options = std::make_shared<RunsOptions>();
  const Flag limit = {"-n,--limit", "N", "How many (default: 20)",
                      [options](const std::string& text) { options->limit = ParseWhole(text); }};
  return {.name = "runs",
          .summary = "List the newest runs, of all projects or of one",
          .examples = {"gpubench runs", "gpubench runs -s . --limit 100 --format csv"},
          .groups = {{"Options", {limit}}, options->choice.ProjectFlags(), options->output.Flags()},
          .execute = [options](const std::string& server) { return Runs(server, *options); }};
}

}  // namespace gpubench::client
