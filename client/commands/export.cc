#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/commands/run_filter.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/limits.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

struct ExportOptions {
  std::vector<std::string> refs;
  bool all = false;
  v1::ListRunsRequest filter;
  RunChoice choice;
  std::string path;
};

v1::ExportRunsRequest Choose(Connection& daemon, ExportOptions& options) {
  v1::ExportRunsRequest request;
  if (!options.all && options.filter.ByteSizeLong() == 0) {
    if (options.refs.empty()) options.refs = {"latest"};
    for (const std::string& ref : options.refs) *request.add_runs() = options.choice.Ref(ref);
    return request;
  }
  if (!options.refs.empty())
    throw Invalid("Name runs, or choose them by --all and filters, but not both.");
  options.filter.set_project(options.choice.NamedProject());
  const v1::ListRunsResponse listed = ListRuns(daemon, options.filter, UINT32_MAX);
  for (const v1::Run& run : listed.runs()) {
    if (HasEnded(run.state())) *request.add_runs() = RefTo(run);
  }
  if (request.runs().empty())
    throw Invalid("No run that has ended fits. `gpubench runs` lists them.");
  return request;
}

ExitCode Export(const std::string& server, ExportOptions& options) {
  if (!options.path.empty()) WritablePath(options.path);
  Connection daemon(server);
  const v1::ExportRunsRequest request = Choose(daemon, options);
  const std::string content = daemon.Download(&Stub::ExportRuns, request);
  if (content.size() > kMaxResultBytes) {
    throw Invalid(
        "These runs take over 512 MiB, which is more than `post` takes back. Export fewer at "
        "a time, with --since and --until.");
  }
  options.path.empty() ? Print(content) : WriteFile(options.path, content);
  Say(fmt::format("Exported {}.", Count(request.runs_size(), "run")));
  return ExitCode::kDone;
}

}  // namespace

Subcommand ExportCommand() {
  const auto options = std::make_shared<ExportOptions>();
  const std::vector<Flag> flags = {
      {.names = "RUNS",
       .help = "Run ids, latest (default), pinned names, commit:SHA or branch:NAME",
       .set = [options](const std::string& ref) { options->refs.push_back(ref); },
       .repeatable = true},
      {"--all", "", "Every run that has ended",
       [options](const std::string&) { options->all = true; }},
      TextFlag("-o,--output", "PATH", "Where the file goes (default: stdout)", options->path)};
  return {
      .name = "export",
      .summary = "Write runs, with their samples and sources, as a file that `post` takes back",
      .examples = {"gpubench export 12 15 -o runs.jsonl",
                   "gpubench export --project kernels --all | gpubench post - --server lab:7420"},
      .groups = {{"Options", flags}, FilterFlags(options->filter), options->choice.ProjectFlags()},
      .execute = [options](const std::string& server) { return Export(server, *options); }};
}

}  // namespace gpubench::client
