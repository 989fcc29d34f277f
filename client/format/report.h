// What a command has to say, before a format is chosen.
#pragma once

#include <google/protobuf/message.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "client/format/text.h"
#include "gpubench/v1/bisect.pb.h"
#include "gpubench/v1/service.pb.h"

namespace gpubench::client {

enum class Format : std::uint8_t { kTable, kCsv, kJson, kMarkdown, kJunit, kHtml, kHeader };

// Throws an Error with kInvalidArgument that lists the formats.
Format ParseFormat(std::string_view name);

// Which verdicts the user asked a diff to fail on.
enum class Gating : std::uint8_t { kNone, kGate, kStrict };

// Refers to the response that it was made from, which must outlive it.
struct Report {
  // The JSON is this message's own.
  const google::protobuf::Message& message;
  std::function<std::string(const Style&)> table;
  std::function<std::string()> csv;
  // Without it, the Markdown is the table as a block of code.
  std::function<std::string()> markdown = {};
  // Only results and diffs have these two. The daemon makes the HTML.
  std::function<std::string()> junit = {};
  std::function<std::string()> html = {};
  // Only a search has it.
  std::function<std::string()> header = {};
  // What a reader should know, but CSV has no column for.
  std::vector<std::string> notices = {};
};

std::string Render(const Report& report, Format format, const Style& style = {});

// The metrics that tables show besides the usual ones.
using MoreMetrics = std::vector<std::string>;

// A run's results, with the logs and samples that they carry.
Report ResultsReport(const v1::GetRunResponse& response, const MoreMetrics& more = {});
// Likewise, but its CSV has one row for each sample.
Report SamplesReport(const v1::GetRunResponse& response, const MoreMetrics& more = {});
// For a run with GOAL_TUNE. Its JSON is the run alone, which has the winners.
Report TuningReport(const v1::GetRunResponse& response, const MoreMetrics& more = {});
Report DiffReport(const v1::DiffRunsResponse& response, Gating gating = Gating::kNone,
                  const MoreMetrics& more = {});
Report HistoryReport(const v1::GetHistoryResponse& response);
Report BisectionReport(const v1::Bisection& found);
// `moves` says that these are moves, and not the names as they stand.
Report PinsReport(const v1::ListPinsResponse& response, bool moves);
Report AliasesReport(const v1::ListAliasesResponse& response);
Report KernelsReport(const v1::ListKernelsResponse& response);
Report PlanReport(const v1::PlanRunResponse& response);
// Its table is the run's id alone, for scripts.
Report SubmittedReport(const v1::SubmitRunResponse& response);
Report RunsReport(const v1::ListRunsResponse& response);
Report TokensReport(const v1::ListTokensResponse& response);
Report StatusReport(const v1::GetStatusResponse& response);
Report DoctorReport(const v1::DiagnoseResponse& response);

// The one printable line, narrower than `width`, that shows how far a run has come.
std::string ProgressBar(const v1::Run& run, std::size_t width);

}  // namespace gpubench::client
