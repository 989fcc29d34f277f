#include <cmath>
#include <memory>

#include "client/bisect/search.h"
#include "client/checkout/git.h"
#include "client/checkout/revision.h"
#include "client/commands/flags.h"
#include "client/commands/interrupt.h"
#include "client/commands/launch.h"
#include "client/commands/run_flags.h"
#include "client/rpc/runs.h"
#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/labels.h"
#include "proto/common/units.h"

namespace gpubench::client {
namespace {

struct BisectOptions {
  SuiteChoice suite;
  std::string good;
  std::string bad = "HEAD";
  v1::RunSpec spec;
  Output output;
};

v1::RunSpec SpecOf(Connection& daemon, const BisectOptions& options, const StepRequest& request) {
  constexpr double kMostSeconds = 3600;
  v1::RunSpec spec = options.spec;
  v1::RunConfig& config = *spec.mutable_config();
  const double seconds = config.has_max_seconds() ? config.max_seconds() : 1;
  if (request.effort > 0)
    config.set_max_seconds(std::min(seconds * std::pow(3, request.effort), kMostSeconds));
  if (request.threshold) config.set_threshold(*request.threshold);
  spec.mutable_selection()->mutable_cases()->Assign(request.cases.begin(), request.cases.end());
  AddSourcesAt(daemon, options.suite, request.current, spec);
  v1::Against& against = *spec.mutable_against();
  against.set_ref("git:" + request.baseline);
  against.set_changed_only(true);
  AddBaselineSources(daemon, options.suite, request.current, against);
  return spec;
}

v1::BisectStep TakeStep(Connection& daemon, const BisectOptions& options,
                        const StepRequest& request) {
  Say(fmt::format("{} {:.8} against {:.8}.", request.confirms ? "Confirming" : "Measuring",
                  request.current, request.baseline));
  v1::BisectStep step;
  v1::Run run;
  try {
    run = SubmitAndFollow(daemon, SpecOf(daemon, options, request), Quiet::kYes).run();
  } catch (const Error& error) {
    // A suite that is wrong is like code that does not build, except at the two ends.
    if (error.code() != Code::kInvalidArgument || request.cases.empty()) throw;
    step.set_error(error.what());
    return step;
  }
  if (Interrupt::Happened() || run.state() != v1::RUN_STATE_FINISHED) {
    throw Error(run.state() == v1::RUN_STATE_FAILED ? Code::kInternal : Code::kCancelled, "{}",
                DescribeOutcome(run));
  }
  step.set_run_id(run.id());
  step.set_max_seconds(run.config().max_seconds());
  v1::DiffRunsRequest diff;
  *diff.mutable_current() = RefTo(run);
  const v1::DiffRunsResponse response = daemon.Collect(&Stub::DiffRuns, diff);
  for (const v1::CaseDiff& one : response.cases()) {
    if (request.cases.empty() || std::ranges::count(request.cases, one.name()) > 0)
      *step.add_cases() = one;
  }
  return step;
}

ExitCode RunBisect(const std::string& server, BisectOptions& options) {
  const Suite suite = RequireSuite(options.suite.where, "bisect");
  if (!GitFolder::At(suite.root))
    throw Invalid("bisect needs git, and {} is in no repository.", suite.root.string());
  const auto resolve = [&](const std::string& name) {
    return ResolveRevision(suite.root, IsRevision(name) ? name : "git:" + name);
  };
  const std::string good = resolve(options.good);
  const std::string bad = resolve(options.bad);
  const Commits commits(suite.root);
  if (commits.Line(good, bad).empty()) {
    throw Invalid(
        "{} is no ancestor of {}. Name the older commit first. For two branches, start from their "
        "`git merge-base`; in a shallow clone, run `git fetch --unshallow`.",
        options.good, options.bad);
  }
  (*options.spec.mutable_labels())[kBisectLabel] = fmt::format("{:.12}..{:.12}", good, bad);
  Connection daemon(server);
  v1::Bisection found;
  try {
    Bisect(commits, good, bad, std::bind_front(TakeStep, std::ref(daemon), std::cref(options)),
           found);
  } catch (const Error& error) {
    found.add_notices("The search did not reach its end.");
    if (!found.steps().empty()) options.output.Emit(BisectionReport(found));
    if (error.code() != Code::kCancelled) throw;
    Say(error.what());
    return Interrupt::Happened() ? ExitCode::kInterrupted : ExitCode::kFailed;
  }
  options.output.Emit(BisectionReport(found));
  return std::ranges::count(found.culprits(), "", &v1::Culprit::doubt) > 0 ? ExitCode::kDone
                                                                           : ExitCode::kFailed;
}

}  // namespace

Subcommand BisectCommand() {
  const auto options = std::make_shared<BisectOptions>();
  v1::RunConfig& config = *options->spec.mutable_config();
  const FlagGroup ends = {
      "Which commits",
      {RequiredArgument("GOOD", "A revision from before the change", options->good),
       TextFlag("BAD", "", "One from after it (default: HEAD)", options->bad),
       SuiteFlag(options->suite.where), SameSuiteFlag(options->suite)}};
  FlagGroup how = WhereAndHowFlags(config);
  how.flags.push_back(
      {"--threshold", "PERCENT", "The smallest change between the ends that matters",
       [&config](const std::string& text) { config.set_threshold(ParsePercent(text)); }});
  how.flags.push_back(EnvFlag(options->spec));
  return {
      .name = "bisect",
      .summary = "Find the commit at which a case became slower, faster or wrong",
      .examples = {"gpubench bisect v1.2", "gpubench bisect main~40 main softmax --axis cols=4096",
                   "gpubench bisect 3fa9c1d2 --same-suite --format csv"},
      .groups = {ends, WhichFlags(*options->spec.mutable_selection()), how,
                 options->output.Flags()},
      .execute = [options](const std::string& server) { return RunBisect(server, *options); }};
}

}  // namespace gpubench::client
