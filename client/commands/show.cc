#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/rpc/runs.h"
#include "proto/error.h"

namespace gpubench::client {
namespace {

struct ShowOptions {
  RunChoice choice;
  v1::GetRunRequest request;
  Output output;
};

ExitCode Show(const std::string& server, ShowOptions& options) {
  v1::GetRunRequest& request = options.request;
  if (request.include_logs() && options.output.format() == Format::kCsv) {
    throw Invalid("CSV has no place for --logs. Choose --format table or json.");
  }
  *request.mutable_run() = options.choice.Ref();
  Connection daemon(server);
  const v1::GetRunResponse run = GetWholeRun(daemon, request);
  options.output.Emit(request.include_samples() ? SamplesReport(run) : ResultsReport(run));
  const auto is_silent = [](const v1::CaseResult& result) { return result.log().empty(); };
  if (request.include_logs() && std::ranges::all_of(run.results(), is_silent)) {
    Say("No case printed anything, and neither did the compiler.");
  }
  return ExitCode::kDone;
}

}  // namespace

Subcommand ShowCommand() {
  const auto options = std::make_shared<ShowOptions>();
  const std::vector<Flag> flags = {
      options->choice.RefFlag("RUN"),
      {"--logs", "", "Add what the compiler and each case printed",
       [options](const std::string&) { options->request.set_include_logs(true); }},
      {"--samples", "", "Add the raw samples; CSV then has one row for each",
       [options](const std::string&) { options->request.set_include_samples(true); }}};
  return {.name = "show",
          .summary = "Print a run's results",
          .examples = {"gpubench show", "gpubench show 12 --logs",
                       "gpubench show previous --samples --format csv"},
          .groups = {{"Options", flags}, options->choice.ProjectFlags(), options->output.Flags()},
          .execute = [options](const std::string& server) { return Show(server, *options); }};
}

}  // namespace gpubench::client
