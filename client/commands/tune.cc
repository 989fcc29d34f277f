#include <algorithm>
#include <memory>

#include "client/commands/flags.h"
#include "client/commands/launch.h"
#include "client/commands/origin.h"
#include "client/commands/run_flags.h"
#include "client/commands/sources.h"
#include "client/commands/views.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"
#include "proto/common/units.h"

namespace gpubench::client {
namespace {

struct TuneOptions {
  std::string suite;
  v1::RunSpec spec;
  bool detach = false;
  Presenter presenter;
};

ExitCode Detach(Connection& daemon, const TuneOptions& options) {
  const v1::SubmitRunResponse submitted = Submit(daemon, options.spec);
  options.presenter.output().Emit(SubmittedReport(submitted));
  SayLink(daemon, ResultsView(submitted.run()));
  return ExitCode::kDone;
}

ExitCode Tune(const std::string& server, TuneOptions& options) {
  for (const Format format : {Format::kHeader, Format::kJunit, Format::kHtml}) {
    if (options.detach && options.presenter.output().Uses(format))
      throw Invalid("--detach gives no results. Ask `gpubench watch` for that format.");
  }
  options.spec.mutable_config()->set_goal(v1::GOAL_TUNE);
  Connection daemon(server);
  AddSources(daemon, options.suite, options.spec);
  ExitCode code = ExitCode::kDone;
  WithCatalogHint(daemon, options.spec, [&] {
    code = options.detach ? Detach(daemon, options)
                          : RunToEnd(daemon, options.spec, options.presenter);
  });
  return code;
}

v1::Strategy ParseStrategy(const std::string& word) {
  if (word == "model") return v1::STRATEGY_MODEL;
  if (word == "random") return v1::STRATEGY_RANDOM;
  throw Invalid(R"("{}" will not do. Choose model or random.)", word);
}

std::vector<Flag> SearchFlags(v1::RunConfig& config) {
  using Value = const std::string&;
  v1::TuneConfig& tune = *config.mutable_tune();
  return {
      {"--trials", "N", "Tunings to try at each shape (default: 100, or 1000 with --budget)",
       [&](Value text) { tune.set_trials(ParseWhole(text)); }},
      {"--budget", "TIME", "The time for all trials, as in 10m",
       [&](Value text) { tune.set_budget_seconds(ParseDuration(text).count()); }},
      TextFlag("--metric", "NAME", "A signal to optimise in place of time", *tune.mutable_metric()),
      {"--strategy", "model|random", "How the next tuning is chosen (default: model)",
       [&](Value word) { tune.set_strategy(ParseStrategy(word)); }},
      {"--threshold", "PERCENT", "Finalists that differ by less are a tie (default: 1%)",
       [&](Value text) { config.set_threshold(ParsePercent(text)); }}};
}

}  // namespace

Subcommand TuneCommand() {
  const auto options = std::make_shared<TuneOptions>();
  FlagGroup which = WhichFlags(*options->spec.mutable_selection());
  std::erase_if(which.flags, [](const Flag& flag) { return flag.names == "--max-tunings"; });
  which.flags.insert(which.flags.begin(), SuiteFlag(options->suite));
  FlagGroup how = WhereAndHowFlags(*options->spec.mutable_config());
  how.flags.push_back(EnvFlag(options->spec));
  how.flags.push_back(
      LabelFlag("Something to find the run by; repeatable", *options->spec.mutable_labels()));
  how.flags.push_back({"--detach", "", "Print the run's id, and do not wait",
                       [options](const std::string&) { options->detach = true; }});
  return {
      .name = "tune",
      .summary = "Search a variant's tunings for the best, and confirm it",
      .examples = {"gpubench tune gemm --variant tiled --axis m=4096 --trials 100",
                   "gpubench tune --budget 10m --output header=tuned.h --output json=winners.json",
                   "gpubench run --tuned --against merge-base:main --gate"},
      .groups = {which,
                 {"The search", SearchFlags(*options->spec.mutable_config())},
                 how,
                 options->presenter.FormatFlags()},
      .execute = [options](const std::string& server) { return Tune(server, *options); }};
}

}  // namespace gpubench::client
