#include <algorithm>

#include "client/format/csv.h"
#include "client/format/report.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

std::string FindingsText(const v1::DiagnoseResponse& response, const Style& style) {
  std::string text;
  for (const v1::Finding& finding : response.findings()) {
    const std::string label =
        fmt::format("{:<9}{:<12}", Word(finding.level()), Printable(finding.subject()));
    text += Paragraph(finding.found(), style, label);
    // A command is never wrapped, so that it can be pasted.
    if (!finding.fix().empty())
      text += fmt::format("{:<{}}$ {}\n", "", label.size(), Printable(finding.fix()));
  }
  const auto problems =
      std::ranges::count(response.findings(), v1::Finding::LEVEL_PROBLEM, &v1::Finding::level);
  return fmt::format("{}\n{}.\n", text, problems == 0 ? "No problems" : Count(problems, "problem"));
}

std::string FindingsCsv(const v1::DiagnoseResponse& response) {
  Csv csv("subject,level,found,fix");
  for (const v1::Finding& finding : response.findings()) {
    csv.Text(finding.subject()).Text(Word(finding.level())).Text(finding.found());
    csv.Text(finding.fix()).EndRow();
  }
  return csv.text();
}

}  // namespace

Report DoctorReport(const v1::DiagnoseResponse& response) {
  return {.message = response,
          .table = [&](const Style& style) { return FindingsText(response, style); },
          .csv = [&] { return FindingsCsv(response); }};
}

}  // namespace gpubench::client
