#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/rpc/connection.h"
#include "proto/units.h"

namespace gpubench::client {
namespace {

struct DiffOptions {
  RunChoice current;
  v1::DiffRunsRequest request;
  bool gate = false;
  Output output;
};

ExitCode Diff(const std::string& server, DiffOptions& options) {
  *options.request.mutable_current() = options.current.Ref();
  Connection daemon(server);
  const v1::DiffRunsResponse diff = daemon.Collect(&Stub::DiffRuns, options.request);
  options.output.Emit(DiffReport(diff));
  if (!options.gate && !options.request.strict()) return ExitCode::kDone;
  const v1::Gate& gate = diff.summary().gate();
  if (gate.passed()) {
    Say("The gate passed.");
    return ExitCode::kDone;
  }
  Say("The gate failed: " + Join({gate.reasons().begin(), gate.reasons().end()}, "; ") + ".");
  return ExitCode::kFailed;
}

FlagGroup VerdictFlags(v1::DiffRunsRequest& request, bool& gate) {
  using Value = const std::string&;
  return {"Verdicts",
          {{"--threshold", "PERCENT", "The smallest change that matters, as in 2%",
            [&](Value text) { request.set_threshold(ParsePercent(text)); }},
           {"--gate", "", "Exit with 1 if a case regressed or broke, or none is in both runs",
            [&](Value) { gate = true; }},
           {"--strict", "", "As --gate, and also if a case is inconclusive or removed",
            [&](Value) { request.set_strict(true); }},
           {"--force", "", "Compare runs of different device models or modes",
            [&](Value) { request.set_force(true); }},
           {"--allow-missing-baseline", "", "If BASE names no run, count every case as added",
            [&](Value) { request.set_allow_missing_baseline(true); }}}};
}

}  // namespace

Subcommand DiffCommand() {
  const auto options = std::make_shared<DiffOptions>();
  const Flag base = {
      .names = "BASE",
      .help = "The baseline: a run id, previous, latest or commit:SHA",
      .set = [options](const std::string& ref) { options->request.set_baseline(ref); },
      .required = true};
  return {.name = "diff",
          .summary = "Compare two runs, worst change first",
          .examples = {"gpubench diff previous", "gpubench diff 12 15 --format csv",
                       "gpubench diff commit:3fa9c1d --threshold 3% --gate"},
          .groups = {{"Options", {base, options->current.RefFlag("CURRENT")}},
                     VerdictFlags(options->request, options->gate),
                     options->current.ProjectFlags(),
                     options->output.Flags()},
          .execute = [options](const std::string& server) { return Diff(server, *options); }};
}

}  // namespace gpubench::client
