#include <memory>

#include "client/commands/callers_tools.h"
#include "client/commands/flags.h"
#include "client/commands/launch.h"
#include "client/commands/run_flags.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

struct DiffOptions {
  RunChoice current;
  bool remeasure = false;
  v1::RunSpec spec;
  Presenter presenter;
};

ExitCode Diff(const std::string& server, DiffOptions& options) {
  Connection daemon(server);
  if (options.remeasure) {
    *options.spec.mutable_repeat() = options.current.Ref();
    AddPython(daemon, std::filesystem::current_path(), options.spec);
    AddToolkit(daemon, options.spec);
    TakeBaseline(daemon, {options.current.suite()}, options.presenter, options.spec);
    return RunToEnd(daemon, options.spec, options.presenter);
  }
  if (options.spec.config().ByteSizeLong() > 0) {
    throw Invalid(
        "--device, --max-time and --precision apply to a new measurement. Add --remeasure.");
  }
  options.presenter.RequireStoredBaseline();
  return options.presenter.PrintDiff(daemon, options.current.Ref());
}

}  // namespace

Subcommand DiffCommand() {
  const auto options = std::make_shared<DiffOptions>();
  Presenter& presenter = options->presenter;
  Flag base = presenter.BaselineFlag(
      "BASE", "", "A run id, previous, a pinned name, commit:SHA or branch:NAME");
  base.required = true;
  const Flag force = {"--force", "", "Compare stored runs of different device models or modes",
                      [&presenter](const std::string&) { presenter.request().set_force(true); }};
  FlagGroup again = {"Measuring again", RemeasureFlags(*options->spec.mutable_config())};
  again.flags.insert(
      again.flags.begin(),
      {"--remeasure", "", "Build both sides from their sources, and time them interleaved",
       [options](const std::string&) { options->remeasure = true; }});
  return {.name = "diff",
          .summary = "Compare two runs, worst change first",
          .examples = {"gpubench diff previous", "gpubench diff 12 15 --remeasure",
                       "gpubench diff branch:main --threshold 3% --gate --format markdown"},
          .groups = {{"Options", {base, options->current.RefFlag("CURRENT")}},
                     again,
                     presenter.VerdictFlags({force}),
                     options->current.ProjectFlags(),
                     presenter.OutputFlags()},
          .execute = [options](const std::string& server) { return Diff(server, *options); }};
}

}  // namespace gpubench::client
