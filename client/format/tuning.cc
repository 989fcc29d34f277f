#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "client/format/notes.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "proto/common/describe.h"
#include "proto/common/error.h"
#include "proto/common/quantity.h"
#include "proto/common/searches.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

std::string FinalistsTable(const v1::Search& search, const v1::GetRunResponse& response,
                           Notes& notes, const Style& style) {
  Table table({{"finalist", Column::Kind::kWrapping},
               {search.metric(), Column::Kind::kNumber},
               {""},
               {""}});
  const v1::Winner& winner = search.winner();
  for (const v1::Finalist& finalist : winner.finalists()) {
    const bool wins = finalist.tuning() == winner.tuning();
    std::string marks;
    for (const v1::CaseResult& trial : response.results()) {
      if (IsOf(search, trial) && trial.tuning() == finalist.tuning())
        marks = notes.Add(trial.name(), trial.status(), trial.message(), trial.warnings());
    }
    const std::string rank = wins ? "winner" : finalist.ties() ? "ties" : "";
    table.Add(
        {{finalist.tuning()},
         {Quantity(finalist.value(), search.unit())},
         {Margin(finalist.interval(), finalist.value()), Colour::kDim},
         {Join({Join({rank, finalist.tuning() == winner.incumbent() ? "incumbent" : ""}, ", "),
                marks},
               " "),
          wins ? Colour::kGreen : Colour::kNone}});
  }
  return table.Render(style);
}

// A search may have hundreds of failures, so only the first of each sort is spelled out.
std::string CountTrials(const v1::Search& search, const v1::GetRunResponse& response,
                        Notes& notes) {
  std::map<v1::CaseStatus, int> counts;
  for (const v1::CaseResult& trial : response.results()) {
    if (!IsOf(search, trial) || ++counts[trial.status()] > 1) continue;
    if (trial.status() != v1::CASE_STATUS_OK)
      notes.Add(trial.name(), trial.status(), trial.message(), {});
    for (const v1::CaseResult& failed : trial.failed_references())
      notes.Add(failed.name(), failed.status(), failed.message(), {});
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts)
    parts.push_back(fmt::format("{} {}", count, Word(status)));
  return Join(
             {fmt::format("{} of {:.6g} tunings", Count(search.trials(), "trial"), search.points()),
              Join(parts, ", ")},
             ": ") +
         ".";
}

std::string TuningTable(const v1::GetRunResponse& response, const Style& style) {
  const v1::Run& run = response.run();
  std::vector<std::string> blocks = {
      Paragraph(fmt::format("Run {}: {}", run.id(), DescribeRun(run)), style)};
  Notes notes;
  for (const v1::Search& search : run.searches()) {
    blocks.push_back(Paint(Paragraph(SearchName(search), style), Colour::kBold, style) +
                     Paragraph(CountTrials(search, response, notes), style));
    blocks.push_back(FinalistsTable(search, response, notes, style));
    blocks.push_back(Paragraph(DescribeSearch(search), style));
  }
  blocks.push_back(notes.Footnotes(style));
  blocks.push_back(notes.Failures(style));
  blocks.push_back(
      Paragraph(run.state() == v1::RUN_STATE_FINISHED ? "" : DescribeOutcome(run), style) +
      Notices({run.notices().begin(), run.notices().end()}, style));
  return Join(blocks, "\n");
}

// "GEMM_TILED_M_4096".
std::string MacroName(const std::vector<std::string>& parts) {
  std::string name = Join(parts, "_");
  for (char& c : name) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalnum(byte) != 0 && byte < 0x80 ? static_cast<char>(std::toupper(byte)) : '_';
  }
  return std::isdigit(name[0]) != 0 ? "K" + name : name;
}

// The full stop keeps a backslash from joining the next line to it.
std::string Comment(const std::string& text) { return "// " + Printable(text) + ".\n"; }

std::string MacrosOf(const v1::Search& search) {
  const v1::Winner& winner = search.winner();
  std::map<std::string, std::string> macros(winner.defines().begin(), winner.defines().end());
  for (const std::string& setting : Split(macros.empty() ? winner.tuning() : "", ',')) {
    const std::size_t equals = setting.find('=');
    macros[MacroName({search.kernel(), setting.substr(0, equals)})] = setting.substr(equals + 1);
  }
  std::string text = Comment(SearchName(search) + ": " + winner.tuning());
  for (const auto& [name, value] : macros)
    text += Printable("#define " + name + " " + value) + "\n";
  return text;
}

std::string TuningHeader(const v1::Run& run) {
  std::string text =
      Comment(fmt::format("Found by gpubench tune, in run {} on {}", run.id(), run.device_model()));
  const bool has_several = run.searches_size() > 1;
  if (has_several) text += Comment("Define one of the names below before including this");
  for (const v1::Search& search : run.searches()) {
    if (!search.has_winner()) {
      throw Error(Code::kFailedPrecondition, "No header is written, since {} has no winner.",
                  SearchName(search));
    }
    text += has_several
                ? fmt::format("\n#ifdef {}\n{}#endif\n",
                              MacroName({search.kernel(), search.variant(), search.shape()}),
                              MacrosOf(search))
                : MacrosOf(search);
  }
  return text;
}

}  // namespace

Report TuningReport(const v1::GetRunResponse& response, const MoreMetrics& more) {
  const Report results = ResultsReport(response, more);
  return {.message = response.run(),
          .table = [&](const Style& style) { return TuningTable(response, style); },
          .csv = results.csv,
          .junit = results.junit,
          .header = [&] { return TuningHeader(response.run()); },
          .notices = results.notices};
}

}  // namespace gpubench::client
