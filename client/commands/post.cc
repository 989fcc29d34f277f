#include "client/rpc/post.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "client/checkout/ci.h"
#include "client/checkout/git.h"
#include "client/checkout/revision.h"
#include "client/checkout/suite.h"
#include "client/commands/flags.h"
#include "client/commands/origin.h"
#include "client/commands/presenter.h"
#include "client/commands/run_flags.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

using Value = const std::string&;

struct PostOptions {
  std::vector<std::string> paths;
  v1::PostSpec spec;
  Origin origin;
  Presenter presenter;
};

// "NAME=VALUE", or a value alone for every metric.
std::pair<std::string, std::string> SplitSetting(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) return {"", text};
  return {text.substr(0, equals), text.substr(equals + 1)};
}

void SetBetter(const std::string& text, v1::ImportOptions& options) {
  const auto [metric, word] = SplitSetting(text);
  for (const v1::Better better : {v1::BETTER_LOWER, v1::BETTER_HIGHER, v1::BETTER_NONE}) {
    if (Lower(word) != Word(better)) continue;
    (*options.mutable_better())[metric] = better;
    return;
  }
  throw Invalid(R"("{}" will not do. Choose lower, higher or none.)", word);
}

void SetFormat(const std::string& word, v1::ImportOptions& options) {
  std::vector<std::string> words;
  for (int number = 1; number <= v1::InputFormat_MAX; ++number) {
    const auto format = static_cast<v1::InputFormat>(number);
    words.push_back(Replace(Word(format), "_", "-"));
    if (Replace(Lower(word), "_", "-") == words.back()) return options.set_format(format);
  }
  throw Invalid("{}", UnknownName("format", word, "formats", words));
}

FlagGroup ReadingFlags(v1::PostSpec& spec) {
  v1::ImportOptions& options = *spec.mutable_options();
  return {"Reading the files",
          {{"--input-format", "FORMAT",
            "Such as google-benchmark, nvbench or table (default: by content)",
            [&](Value word) { SetFormat(word, options); }},
           {.names = "--unit",
            .value = "[METRIC=]UNIT",
            .help = "For numbers whose file gives none, as in ms or GB/s; repeatable",
            .set =
                [&](Value text) {
                  const auto [metric, unit] = SplitSetting(text);
                  (*options.mutable_units())[metric] = unit;
                },
            .repeatable = true},
           {.names = "--better",
            .value = "[METRIC=]WAY",
            .help = "lower, higher or none, so that a counter can fail the gate; repeatable",
            .set = [&](Value text) { SetBetter(text, options); },
            .repeatable = true},
           NamesFlag("--name-columns", "LIST",
                     "A table's columns that name a case: titles, globs or numbers",
                     *options.mutable_name_columns()),
           NamesFlag("--value-columns", "LIST", "Those that hold its measurements",
                     *options.mutable_value_columns()),
           NamesFlag("--ignore-columns", "LIST", "Those to leave out",
                     *options.mutable_ignore_columns()),
           {"--dry-run", "", "Show the cases, and store nothing",
            [&](Value) { spec.set_dry_run(true); }},
           {"--name-by-file", "", "Put each file's name before those of its cases",
            [&](Value) { spec.set_name_by_file(true); }}}};
}

void AddOrigin(PostOptions& options) {
  const std::filesystem::path here = std::filesystem::current_path();
  v1::PostSpec& spec = options.spec;
  const std::optional<GitFolder> checkout = GitFolder::At(here);
  // The result files themselves, and whatever built the benchmark, are usually untracked.
  if (checkout) *spec.mutable_git() = checkout->Context(GitFolder::Untracked::kAreIgnored);
  options.origin.Complete(here, *spec.mutable_git());
  // The files were made from that commit, whatever is checked out now.
  if (options.origin.names_commit()) spec.mutable_git()->set_dirty(false);
  if (!spec.project().empty()) return;
  const std::optional<Suite> suite = FindSuite("");
  const std::optional<CiJob> job = FindCiJob();
  spec.set_project(suite              ? suite->project
                   : job && !checkout ? job->repository
                                      : DefaultProject(here));
}

void AddBaseline(PostOptions& options) {
  v1::DiffRunsRequest& request = options.presenter.request();
  options.presenter.RequireBaselineForVerdicts("branch:main");
  if (request.baseline().empty()) return;
  if (IsRevision(request.baseline())) {
    throw Invalid(
        "{} names sources, and a post is compared with a stored run. Write branch:NAME or "
        "commit:SHA.",
        request.baseline());
  }
  options.spec.mutable_against()->set_ref(request.baseline());
  options.spec.mutable_against()->set_allow_missing(request.allow_missing_baseline());
  *options.spec.mutable_against()->mutable_fail_on() = request.fail_on();
  request.clear_baseline();
}

// That release would ignore these flags, and store the run as it reads it.
void RequireNewDaemon(Connection& daemon, const v1::PostSpec& spec) {
  const v1::ImportOptions& options = spec.options();
  const int columns =
      options.name_columns_size() + options.value_columns_size() + options.ignore_columns_size();
  if ((spec.dry_run() || columns > 0) &&
      daemon.Call(&Stub::GetStatus, v1::GetStatusRequest()).version() == "0.1.0")
    throw Invalid(
        "A daemon of release 0.1.0 has neither --dry-run nor the flags for columns. Upgrade it.");
}

ExitCode PostFiles(const std::string& server, PostOptions& options) {
  AddBaseline(options);
  if (options.spec.dry_run() && options.spec.has_against())
    throw Invalid("--dry-run only shows the cases, and gives no verdict. Leave out --against.");
  AddOrigin(options);
  Connection daemon(server);
  RequireNewDaemon(daemon, options.spec);
  const v1::PostRunResponse posted = Post(daemon, options.spec, options.paths);
  const Presenter& presenter = options.presenter;
  for (const std::string& notice : posted.notices()) Say(Printable(notice));
  if (posted.has_preview()) {
    presenter.output().Emit(ResultsReport(posted.preview(), {}));
    return ExitCode::kDone;
  }
  if (!posted.missing_shards().empty()) {
    Say(fmt::format("This shard is stored. Still to come: {}. The last one makes the run{}.",
                    fmt::join(posted.missing_shards(), ", "),
                    options.spec.has_against() ? ", and has its verdict" : ""));
    return ExitCode::kDone;
  }
  if (posted.has_exported_runs()) {
    v1::ListRunsResponse listed;
    *listed.mutable_runs() = posted.runs();
    Say(fmt::format("The daemon has the export's {}.", Count(posted.exported_runs(), "run")));
    presenter.output().Emit(RunsReport(listed));
    return ExitCode::kDone;
  }
  const v1::Run& run = posted.runs().at(0);
  Say(fmt::format("Run {} has {}.", run.id(), Count(run.progress().total(), "case")));
  if (run.git().dirty() && !run.git().branch().empty())
    Say("Note: tracked files differ from the commit, so this run is no baseline for its branch.");
  if (run.has_baseline()) return presenter.PrintDiff(daemon, RefTo(run));
  v1::GetRunRequest request;
  *request.mutable_run() = RefTo(run);
  presenter.PrintResults(daemon, GetWholeRun(daemon, request));
  return ExitCode::kDone;
}

}  // namespace

Subcommand PostCommand() {
  const auto options = std::make_shared<PostOptions>();
  v1::PostSpec& spec = options->spec;
  const std::vector<Flag> flags = {
      {.names = "FILES",
       .value = "PATH",
       .help = "Result files, which together make one run; or an export. - is stdin",
       .set = [options](Value path) { options->paths.push_back(path); },
       .repeatable = true,
       .required = true},
      TextFlag("--project", "NAME", "Default: the suite's here, or the repository's name",
               *spec.mutable_project()),
      TextFlag("--device", "MODEL", "What they were measured on (default: what the files say)",
               *spec.mutable_device()),
      {"--date", "DATE", "When, as in 2026-03-01 (default: now)",
       [&](Value text) { *spec.mutable_date() = ParseDate(text); }},
      TextFlag("--key", "KEY",
               "With --shard: what the shards of one run share, such as the pipeline's id",
               *spec.mutable_key()),
      {"--shard", "I/N", "This is part I of N. The last to come makes the run",
       [&](Value text) { SetShard(text, *spec.mutable_shard()); }}};
  Presenter& presenter = options->presenter;
  const Flag against = presenter.BaselineFlag(
      "--against", "REF",
      "Compare with branch:NAME, commit:SHA, latest, a pinned name or a run id");
  return {.name = "post",
          .summary = "Store the results of any benchmark as a run, and gate on them",
          .examples = {"gpubench post results.json",
                       "gpubench post results.json --against branch:main --gate --format markdown",
                       "gpubench post table.csv --unit ms --device H100 --commit 3fa9c1d2 --branch "
                       "main --date 2026-03-01"},
          .groups = {{"Options", flags},
                     ReadingFlags(spec),
                     options->origin.Flags(*spec.mutable_labels()),
                     presenter.VerdictFlags({against}),
                     presenter.OutputFlags()},
          .execute = [options](const std::string& server) { return PostFiles(server, *options); }};
}

}  // namespace gpubench::client
