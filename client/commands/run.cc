#include <memory>

#include "client/checkout/revision.h"
#include "client/checkout/suite.h"
#include "client/commands/flags.h"
#include "client/commands/launch.h"
#include "client/commands/origin.h"
#include "client/commands/run_flags.h"
#include "client/commands/sources.h"
#include "client/commands/views.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"
#include "proto/common/suite_header.h"

namespace gpubench::client {
namespace {

struct RunOptions {
  SuiteChoice suite;
  v1::RunSpec spec;
  bool changed_only = false;
  bool dry_run = false;
  bool detach = false;
  Origin origin;
  Presenter presenter;
};

ExitCode Launch(Connection& daemon, const RunOptions& options) {
  const Output& output = options.presenter.output();
  if (options.dry_run) {
    v1::PlanRunRequest request;
    *request.mutable_spec() = options.spec;
    output.Emit(PlanReport(daemon.Collect(&Stub::PlanRun, request)));
    return ExitCode::kDone;
  }
  if (options.detach) {
    const v1::SubmitRunResponse submitted = Submit(daemon, options.spec);
    output.Emit(SubmittedReport(submitted));
    SayLink(daemon, ResultsView(submitted.run()));
    return ExitCode::kDone;
  }
  return RunToEnd(daemon, options.spec, options.presenter);
}

void CheckFlags(RunOptions& options) {
  const v1::RunConfig& config = options.spec.config();
  if (!config.arch().empty() && config.goal() != v1::GOAL_BUILD) {
    throw Invalid("--arch only applies to a build. Add --build-only, or choose with --device.");
  }
  if (!options.suite.revision.empty() && options.origin.names_commit())
    throw Invalid("--at gives the run its commit. Leave out --commit.");
  Presenter& presenter = options.presenter;
  if (presenter.output().Uses(Format::kHeader))
    throw Invalid("Only a run of `gpubench tune` has a header.");
  presenter.RequireBaselineForVerdicts("git:HEAD");
  const std::string& baseline = presenter.request().baseline();
  if (options.changed_only && baseline.empty())
    throw Invalid("--changed-only needs a baseline. Add --against, as in `--against git:HEAD`.");
  if (options.suite.whose == WhoseSuite::kTodays && options.suite.revision.empty() &&
      !IsRevision(baseline))
    throw Invalid("--same-suite applies to a git revision. Add --at REV, or --against git:REV.");
  if (options.detach && presenter.gating() != Gating::kNone) {
    throw Invalid(
        "--detach does not wait for a verdict. Give --gate, --fail-on or --strict to `gpubench "
        "watch`.");
  }
  if ((options.detach || options.dry_run) &&
      (presenter.output().Uses(Format::kJunit) || presenter.output().Uses(Format::kHtml))) {
    throw Invalid(
        "JUnit and HTML need results, and --detach and --dry-run give none. Choose another "
        "format.");
  }
}

ExitCode Run(const std::string& server, RunOptions& options) {
  CheckFlags(options);
  Connection daemon(server);
  if (!options.suite.revision.empty()) {
    AddSourcesAt(daemon, options.suite, options.suite.revision, options.spec);
    options.origin.ApplyBranch(*options.spec.mutable_git());
  } else if (const std::optional<Suite> suite =
                 AddSources(daemon, options.suite.where, options.spec)) {
    // The catalog is no part of the checkout.
    options.origin.Complete(suite->root, *options.spec.mutable_git());
  }
  const std::string& where = options.suite.where;
  if (IsPythonSuite(where)) Say(fmt::format("Importing {}.", Printable(where)));
  TakeBaseline(daemon, options.suite, options.presenter, options.spec);
  if (options.changed_only) options.spec.mutable_against()->set_changed_only(true);
  ExitCode code = ExitCode::kDone;
  WithRevisionHint(where, options.spec, [&] {
    WithCatalogHint(daemon, options.spec, [&] { code = Launch(daemon, options); });
  });
  return code;
}

}  // namespace

Subcommand RunCommand() {
  const auto options = std::make_shared<RunOptions>();
  FlagGroup which = WhichFlags(*options->spec.mutable_selection());
  which.flags.insert(which.flags.begin(), SuiteFlag(options->suite.where));
  which.flags.push_back(AtFlag(options->suite));
  which.flags.push_back(SameSuiteFlag(options->suite));
  which.flags.push_back(
      {"--tuned", "", "Of each variant's tunings, only the last winner of `tune`",
       [options](const std::string&) { options->spec.mutable_selection()->set_tuned(true); }});
  FlagGroup how = WhereAndHowFlags(*options->spec.mutable_config());
  how.flags.push_back(EnvFlag(options->spec));
  FlagGroup less = GoalFlags(*options->spec.mutable_config());
  less.flags.push_back({"--dry-run", "", "List the cases, and run nothing",
                        [options](const std::string&) { options->dry_run = true; }});
  less.flags.push_back({.names = "--detach",
                        .help = "Print the run's id, and do not wait",
                        .set = [options](const std::string&) { options->detach = true; },
                        .excludes = {"--dry-run"}});
  how.flags.push_back({"--attach", "SOCKET",
                       "For the Python package, whose own process runs the cases",
                       [options](const std::string& socket) {
                         options->spec.mutable_attachment()->set_socket(socket);
                         options->spec.mutable_attachment()->set_live(true);
                       }});
  Presenter& presenter = options->presenter;
  const Flag against = presenter.BaselineFlag(
      "--against", "REF", "Time this too, interleaved: git:REV, merge-base:REV, or a stored run");
  const Flag changed_only = {"--changed-only", "",
                             "Do not run the cases that are the same on both sides",
                             [options](const std::string&) { options->changed_only = true; }};
  return {
      .name = "run",
      .summary = "Build, check and time kernels",
      .examples = {"gpubench run", "gpubench run --against git:HEAD",
                   "gpubench run --against merge-base:main --gate --output markdown=comment.md",
                   "gpubench run softmax --variant 'warp*' --axis cols=256,1024",
                   "gpubench run -s builtin copy,vector_add --output csv=results.csv",
                   "gpubench run --device cpu --check-only", "gpubench run softmax --sanitize",
                   "gpubench run --build-only --arch sm_90a"},
      .groups = {which, how, presenter.VerdictFlags({against, changed_only}), less,
                 options->origin.Flags(*options->spec.mutable_labels()), presenter.OutputFlags()},
      .execute = [options](const std::string& server) { return Run(server, *options); }};
}

}  // namespace gpubench::client
