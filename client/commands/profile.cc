#include <memory>

#include "client/commands/flags.h"
#include "client/commands/launch.h"
#include "client/commands/run_flags.h"
#include "client/format/text.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

struct ProfileOptions {
  SuiteChoice suite;
  std::string report = "profile.ncu-rep";
  v1::RunSpec spec;
  Presenter presenter;
};

// Prints one side's profile and saves its report, or else says why there is none.
bool Deliver(Connection& daemon, const v1::Run& run, v1::Side side,
             const std::filesystem::path& path) {
  v1::GetRunRequest request;
  *request.mutable_run() = RefTo(run);
  request.set_side(side);
  request.set_include_logs(true);
  const v1::GetRunResponse profiled = GetWholeRun(daemon, request);
  const std::string whose = side == v1::SIDE_BASELINE ? "The baseline's " : "";
  if (profiled.results().empty()) {
    Say("The baseline does not have this case, so it has no profile.");
    return false;
  }
  const v1::CaseResult& result = profiled.results(0);
  if (result.status() != v1::CASE_STATUS_OK) {
    Say(fmt::format("{}{} has no profile: {}. {}", whose, result.name(), Word(result.status()),
                    result.message()));
    return false;
  }
  WriteFile(path, ReadProfile(daemon, RefTo(run), side));
  Print(PrintableLines(fmt::format("{}{}\n{}", whose, result.name(), result.log())) + "\n\n");
  Say(fmt::format("Wrote {}, for Nsight Compute to open.", path.string()));
  return true;
}

ExitCode Profile(const std::string& server, ProfileOptions& options) {
  const std::filesystem::path path = WritablePath(options.report);
  v1::RunSpec& spec = options.spec;
  spec.mutable_config()->set_goal(v1::GOAL_PROFILE);
  Connection daemon(server);
  AddBothSides(daemon, options.suite, options.presenter, spec);
  const auto ended = RunForTool(daemon, options.suite.where, spec);
  if (const auto* code = std::get_if<ExitCode>(&ended)) return *code;
  const v1::Run& run = std::get<v1::GetRunResponse>(ended).run();
  bool whole = Deliver(daemon, run, v1::SIDE_CURRENT, path);
  if (run.baseline().paired()) {
    whole &= Deliver(daemon, run, v1::SIDE_BASELINE,
                     std::filesystem::path(path).replace_extension(".baseline.ncu-rep"));
  } else if (run.has_baseline()) {
    Say(fmt::format("{} has no sources of this suite, so it has no profile.",
                    run.baseline().ref()));
    whole = false;
  }
  return whole ? ExitCode::kDone : ExitCode::kFailed;
}

}  // namespace

Subcommand ProfileCommand() {
  const auto options = std::make_shared<ProfileOptions>();
  const std::vector<Flag> flags = {
      CaseFlag(*options->spec.mutable_selection()),
      SuiteFlag(options->suite.where),
      options->presenter.BaselineFlag("--against", "REF",
                                      "Profile this too: git:REV, merge-base:REV, or a stored run"),
      AtFlag(options->suite),
      SameSuiteFlag(options->suite),
      TextFlag("-o,--report", "PATH", "Where the report goes (default: profile.ncu-rep)",
               options->report),
      EnvFlag(options->spec)};
  return {
      .name = "profile",
      .summary = "Run one case under Nsight Compute, and bring the report back",
      .examples = {"gpubench profile row_sum/warp/cols=4096 --against git:HEAD",
                   "gpubench profile -s builtin copy/packed/n=16777216,packs=4 -o copy.ncu-rep"},
      .groups = {{"Options", flags}, OneCaseFlags(*options->spec.mutable_config(), "a GPU")},
      .execute = [options](const std::string& server) { return Profile(server, *options); }};
}

}  // namespace gpubench::client
