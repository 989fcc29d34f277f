#include "client/rpc/runs.h"

#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/commands/run_filter.h"

namespace gpubench::client {
namespace {

struct RunsOptions {
  RunChoice choice;
  v1::ListRunsRequest request;
  std::uint32_t limit = 20;
  Output output;
};

ExitCode Runs(const std::string& server, RunsOptions& options) {
  options.request.set_project(options.choice.NamedProject());
  Connection daemon(server);
  options.output.Emit(RunsReport(ListRuns(daemon, options.request, options.limit)));
  return ExitCode::kDone;
}

}  // namespace

Subcommand RunsCommand() {
  const auto options = std::make_shared<RunsOptions>();
  const Flag limit = {"-n,--limit", "N", "How many (default: 20)",
                      [options](const std::string& text) { options->limit = ParseWhole(text); }};
  return {.name = "runs",
          .summary = "List the newest runs, of all projects or of one",
          .examples = {"gpubench runs", "gpubench runs -s . --limit 100 --format csv",
                       "gpubench runs --branch main --label compiler=gcc13 --since 2026-03-01"},
          .groups = {{"Options", {limit}},
                     FilterFlags(options->request),
                     options->choice.ProjectFlags(),
                     options->output.Flags()},
          .execute = [options](const std::string& server) { return Runs(server, *options); }};
}

}  // namespace gpubench::client
