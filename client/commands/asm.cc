#include <memory>

#include "client/commands/flags.h"
#include "client/commands/launch.h"
#include "client/commands/run_flags.h"
#include "client/commands/views.h"
#include "client/format/assembly.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

struct AsmOptions {
  SuiteChoice suite;
  Language language = Language::kSass;
  std::string keep;
  v1::RunSpec spec;
  Presenter presenter;
};

void Keep(const std::filesystem::path& stem, const v1::Assembly& assembly) {
  for (const Language language : {Language::kSass, Language::kPtx}) {
    const std::string text = ListingText(assembly, language);
    if (!text.empty())
      WriteFile(stem.string() + (language == Language::kSass ? ".sass" : ".ptx"), text);
  }
  for (int i = 0; i < assembly.cubins_size(); ++i) {
    WriteFile(fmt::format("{}{}.cubin", stem.string(), i == 0 ? "" : fmt::format("-{}", i + 1)),
              assembly.cubins(i));
  }
}

// Says why, if it has not.
bool HasCode(const v1::CaseResult& result, std::string_view whose) {
  if (result.status() == v1::CASE_STATUS_OK) return true;
  Say(fmt::format("{}{} has no machine code: {}. {}", whose, result.name(), Word(result.status()),
                  result.message()));
  return false;
}

bool BaselineHasCode(Connection& daemon, const v1::Run& run) {
  v1::GetRunRequest request;
  *request.mutable_run() = RefTo(run);
  request.set_side(v1::SIDE_BASELINE);
  const v1::GetRunResponse baseline = GetWholeRun(daemon, request);
  // The cases that only the baseline has have no status.
  for (const v1::CaseResult& result : baseline.results()) {
    if (result.status() != v1::CASE_STATUS_UNSPECIFIED) return HasCode(result, "The baseline's ");
  }
  Say(fmt::format("{} does not have this case.", run.baseline().ref()));
  return false;
}

v1::Disassembly ReadAssembly(Connection& daemon, const v1::Run& run) {
  v1::ReadAssemblyRequest request;
  *request.mutable_run() = RefTo(run);
  v1::Disassembly both;
  if (both.ParseFromString(daemon.Download(&Stub::ReadAssembly, request))) return both;
  throw Error(Code::kInternal, "The daemon has sent machine code that cannot be read.");
}

void PrintDifference(Connection& daemon, const v1::Run& run, const v1::Disassembly& both,
                     Language language) {
  v1::DiffRunsRequest request;
  *request.mutable_current() = RefTo(run);
  Print(DifferenceText(daemon.Collect(&Stub::DiffRuns, request), both, language,
                       StyleOf(STDOUT_FILENO)));
  SayLink(daemon, DiffView(run, request, /*gate=*/false));
}

ExitCode Asm(const std::string& server, AsmOptions& options) {
  const std::filesystem::path folder = options.keep;
  v1::RunSpec& spec = options.spec;
  spec.mutable_config()->set_goal(v1::GOAL_DISASSEMBLE);
  spec.mutable_selection()->set_max_shapes(1);
  Connection daemon(server);
  AddBothSides(daemon, options.suite, options.presenter, spec);
  const auto ended = RunForTool(daemon, options.suite.where, spec);
  if (const auto* code = std::get_if<ExitCode>(&ended)) return *code;
  const auto& results = std::get<v1::GetRunResponse>(ended);
  const v1::Run& run = results.run();
  if (!HasCode(results.results().at(0), "")) return ExitCode::kFailed;
  if (run.has_baseline() && !BaselineHasCode(daemon, run)) return ExitCode::kFailed;

  const v1::Disassembly both = ReadAssembly(daemon, run);
  if (!folder.empty()) {
    Keep(folder / "current", both.current());
    Keep(folder / "baseline", both.baseline());
    Say(fmt::format("Wrote the files to {}.", folder.string()));
  }
  if (ListingText(both.current(), options.language).empty()) {
    Say("It came as a cubin, so it has no PTX. Leave out --ptx.");
    return ExitCode::kFailed;
  }
  if (run.has_baseline()) {
    PrintDifference(daemon, run, both, options.language);
  } else {
    Print(AssemblyText(results, both.current(), options.language, StyleOf(STDOUT_FILENO)));
  }
  return ExitCode::kDone;
}

}  // namespace

Subcommand AsmCommand() {
  const auto options = std::make_shared<AsmOptions>();
  v1::RunConfig& config = *options->spec.mutable_config();
  const std::vector<Flag> flags = {
      CaseFlag(*options->spec.mutable_selection()),
      SuiteFlag(options->suite.where),
      {"--ptx", "", "PTX in place of SASS",
       [options](const std::string&) { options->language = Language::kPtx; }},
      options->presenter.BaselineFlag(
          "--against", "REF", "Show the difference from git:REV, merge-base:REV, or a stored run"),
      AtFlag(options->suite),
      SameSuiteFlag(options->suite),
      ArchFlag(config, "Build for this (default: the daemon's GPU, or else sm_90a)"),
      TextFlag("--device", "DEVICE", "Build for this GPU of the daemon's",
               *config.mutable_device()),
      TextFlag("--keep", "DIR", "Save each side's SASS, PTX and cubin there", options->keep),
      EnvFlag(options->spec)};
  return {
      .name = "asm",
      .summary = "Show a case's machine code, or how it has changed",
      .examples = {"gpubench asm row_sum/warp --against git:HEAD",
                   "gpubench asm -s builtin copy/packed/packs=4 --ptx --arch sm_80",
                   "gpubench asm row_sum/warp --at 3fa9c1d2 --against git:3fa9c1d2~ --keep code"},
      .groups = {{"Options", flags}},
      .execute = [options](const std::string& server) { return Asm(server, *options); }};
}

}  // namespace gpubench::client
