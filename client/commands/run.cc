#include <memory>

#include "client/commands/flags.h"
#include "client/commands/interrupt.h"
#include "client/commands/output.h"
#include "client/commands/progress.h"
#include "client/commands/run_flags.h"
#include "client/commands/sources.h"
#include "client/rpc/runs.h"
#include "proto/error.h"

namespace gpubench::client {
namespace {

struct RunOptions {
  std::string suite;
  v1::RunSpec spec;
  bool dry_run = false;
  bool detach = false;
  Output output;
};

void CancelOrSayWhyNot(Connection& daemon, const v1::Run& run) {
  Say(fmt::format("\nCancelling run {}. Another Ctrl-C leaves at once.", run.id()));
  try {
    Cancel(daemon, RefTo(run));
  } catch (const Error& error) {
    Say(fmt::format("Run {} was not cancelled. {}", run.id(), error.what()));
  }
}

v1::GetRunResponse SubmitAndFollow(Connection& daemon, const v1::RunSpec& spec) {
  // From before the run exists, so that no Ctrl-C leaves one behind.
  Interrupt interrupt;
  const v1::Run run = Submit(daemon, spec).run();
  interrupt.Then([&daemon, run] { CancelOrSayWhyNot(daemon, run); });
  return FollowWithProgress(daemon, RefTo(run));
}

ExitCode Launch(Connection& daemon, const RunOptions& options) {
  if (options.dry_run) {
    v1::PlanRunRequest request;
    *request.mutable_spec() = options.spec;
    options.output.Emit(PlanReport(daemon.Collect(&Stub::PlanRun, request)));
    return ExitCode::kDone;
  }
  if (options.detach) {
    options.output.Emit(SubmittedReport(Submit(daemon, options.spec)));
    return ExitCode::kDone;
  }
  const v1::GetRunResponse results = SubmitAndFollow(daemon, options.spec);
  options.output.Emit(ResultsReport(results));
  return Interrupt::Happened() ? ExitCode::kInterrupted : ExitCodeOf(results.run());
}

ExitCode Run(const std::string& server, RunOptions& options) {
  const v1::RunConfig& config = options.spec.config();
  if (!config.arch().empty() && config.goal() != v1::GOAL_BUILD) {
    throw Invalid("--arch only applies to a build. Add --build-only, or choose with --device.");
  }
  Connection daemon(server);
  AddSources(daemon, options.suite, options.spec);
  ExitCode code = ExitCode::kDone;
  WithCatalogHint(daemon, options.spec, [&] { code = Launch(daemon, options); });
  return code;
}

}  // namespace

Subcommand RunCommand() {
  const auto options = std::make_shared<RunOptions>();
  FlagGroup which = WhichFlags(*options->spec.mutable_selection());
  which.flags.insert(which.flags.begin(), SuiteFlag(options->suite));
  FlagGroup less = GoalFlags(*options->spec.mutable_config());
  less.flags.push_back({"--dry-run", "", "List the cases, and run nothing",
                        [options](const std::string&) { options->dry_run = true; }});
  less.flags.push_back({.names = "--detach",
                        .help = "Print the run's id, and do not wait",
                        .set = [options](const std::string&) { options->detach = true; },
                        .excludes = {"--dry-run"}});
  return {
      .name = "run",
      .summary = "Build, check and time kernels",
      .examples = {"gpubench run", "gpubench run softmax --variant 'warp*' --axis cols=256,1024",
                   "gpubench run -s builtin copy,vector_add --output csv=results.csv",
                   "gpubench run --device cpu --check-only",
                   "gpubench run --build-only --arch sm_90a"},
      .groups = {which, WhereAndHowFlags(*options->spec.mutable_config()), less,
                 options->output.Flags()},
      .execute = [options](const std::string& server) { return Run(server, *options); }};
}

}  // namespace gpubench::client
