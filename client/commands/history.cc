#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/commands/run_flags.h"
#include "client/rpc/connection.h"

namespace gpubench::client {
namespace {

struct HistoryOptions {
  RunChoice choice;
  v1::GetHistoryRequest request;
  Output output;
};

ExitCode History(const std::string& server, HistoryOptions& options) {
  options.request.set_project(options.choice.Project());
  Connection daemon(server);
  options.output.Emit(HistoryReport(daemon.Call(&Stub::GetHistory, options.request)));
  return ExitCode::kDone;
}

std::vector<Flag> SeriesFlags(v1::GetHistoryRequest& request) {
  using Value = const std::string&;
  constexpr int kMostPoints = 2000;
  return {RequiredArgument("CASE", "A case's name, or a glob or a beginning that fits one",
                           *request.mutable_case_name()),
          TextFlag("--metric", "NAME", "time (default), a signal, compile_time, registers...",
                   *request.mutable_metric()),
          TextFlag("--branch", "NAME", "Only the runs of unedited checkouts of this branch",
                   *request.mutable_branch()),
          TextFlag("--device", "MODEL",
                   "Part of a model's name (default: that of the case's newest run)",
                   *request.mutable_device_model()),
          {"--mode", "cold|warm", "Default: that of the case's newest run",
           [&](Value word) { request.set_mode(ParseMode(word)); }},
          {"--timer", "device|kernel|wall", "Default: that of the case's newest run",
           [&](Value word) { request.set_timer(ParseTimer(word)); }},
          {"-n,--limit", "N", "How many of the newest runs (default: 100)",
           [&](Value text) { request.set_limit(ParseWhole(text, 1, kMostPoints)); }}};
}

}  // namespace

Subcommand HistoryCommand() {
  const auto options = std::make_shared<HistoryOptions>();
  return {.name = "history",
          .summary = "Follow a case from run to run, and find the commits where it changed",
          .examples = {"gpubench history 'softmax/warp/cols=1024,*' --branch main",
                       "gpubench history copy/vectorized --metric registers --format csv"},
          .groups = {{"Options", SeriesFlags(options->request)},
                     options->choice.ProjectFlags(),
                     options->output.Flags()},
          .execute = [options](const std::string& server) { return History(server, *options); }};
}

}  // namespace gpubench::client
