#include <memory>

#include "client/commands/flags.h"
#include "client/commands/presenter.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"

namespace gpubench::client {
namespace {

struct ShowOptions {
  RunChoice choice;
  v1::GetRunRequest request;
  Presenter presenter;
};

ExitCode Show(const std::string& server, ShowOptions& options) {
  v1::GetRunRequest& request = options.request;
  const Presenter& presenter = options.presenter;
  const Format format = presenter.output().format();
  if (request.include_logs() &&
      (format == Format::kCsv || format == Format::kMarkdown || format == Format::kHtml)) {
    throw Invalid("That format has no place for --logs. Choose table, json or junit.");
  }
  if (request.include_samples() &&
      (format == Format::kJunit || format == Format::kMarkdown || format == Format::kHtml)) {
    throw Invalid("That format has no place for --samples. Choose table, csv or json.");
  }
  const bool in_detail =
      request.include_logs() || request.include_samples() || request.side() == v1::SIDE_BASELINE;
  if (in_detail && presenter.NeedsDiff()) {
    throw Invalid(
        "A diff has no place for --logs, --samples or --baseline-side. Ask for them in a `show` "
        "of their own.");
  }
  presenter.RequireStoredBaseline();
  *request.mutable_run() = options.choice.Ref();
  Connection daemon(server);
  const v1::GetRunResponse run = GetWholeRun(daemon, request);
  if (!in_detail) return presenter.Print(daemon, run);
  presenter.PrintResults(daemon, run, request);
  const auto is_silent = [](const v1::CaseResult& result) { return result.log().empty(); };
  if (request.include_logs() && std::ranges::all_of(run.results(), is_silent)) {
    Say("No case printed anything, and neither did the compiler.");
  }
  return ExitCode::kDone;
}

}  // namespace

Subcommand ShowCommand() {
  const auto options = std::make_shared<ShowOptions>();
  const std::vector<Flag> flags = {
      options->choice.RefFlag("RUN"),
      {"--logs", "", "Add what the compiler and each case printed",
       [options](const std::string&) { options->request.set_include_logs(true); }},
      {"--samples", "", "Add the raw samples; CSV then has one row for each",
       [options](const std::string&) { options->request.set_include_samples(true); }},
      {"--baseline-side", "", "Print what a paired run measured of its baseline",
       [options](const std::string&) { options->request.set_side(v1::SIDE_BASELINE); }}};
  return {.name = "show",
          .summary = "Print a run's results, or its diff if it has a baseline",
          .examples = {"gpubench show", "gpubench show 12 --logs",
                       "gpubench show --format html >report.html",
                       "gpubench show previous --samples --format csv"},
          .groups = {{"Options", flags},
                     options->presenter.StoredRunFlags(),
                     options->choice.ProjectFlags(),
                     options->presenter.OutputFlags()},
          .execute = [options](const std::string& server) { return Show(server, *options); }};
}

}  // namespace gpubench::client
