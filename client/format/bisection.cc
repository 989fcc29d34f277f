#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "client/format/csv.h"
#include "client/format/diff_rows.h"
#include "client/format/notes.h"
#include "client/format/report.h"
#include "client/format/table.h"
#include "proto/common/quantity.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

std::string ShortHash(const v1::GitContext& git) { return git.commit().substr(0, 8); }

std::string OutcomeOf(const v1::CaseDiff& diff) {
  if (diff.identical()) return "identical";
  const v1::CaseStatus status = diff.current_status();
  if (status == v1::CASE_STATUS_COMPILE_ERROR) return "does not build";
  return IsFailure(status) ? Word(status) : Word(diff.verdict());
}

// The change is that of the case that comes first, which is the worst.
void AddStep(const v1::BisectStep& step, Table& table) {
  constexpr std::size_t kSubjectWidth = 50;
  std::map<std::string, int> counts;
  for (const v1::CaseDiff& diff : step.cases()) ++counts[OutcomeOf(diff)];
  std::vector<std::string> outcomes;
  outcomes.reserve(counts.size());
  for (const auto& [word, count] : counts)
    outcomes.push_back(step.cases_size() == 1 ? word : fmt::format("{} {}", count, word));
  v1::MetricDiff metric;
  if (!step.cases().empty() && !step.cases(0).metrics().empty()) metric = step.cases(0).metrics(0);
  const bool shows_change = metric.has_change() && metric.kind() == v1::METRIC_KIND_TIME;
  const char* nothing = step.error().empty() ? "lacks the case" : "its suite is wrong";
  table.Add({{step.run_id() == 0 ? "" : std::to_string(step.run_id())},
             {ShortHash(step.baseline())},
             {ShortHash(step.current())},
             {std::string(Clip(Printable(step.current().subject()), kSubjectWidth))},
             {shows_change ? Change(metric.change()) : ""},
             {shows_change ? Margin(metric.interval()) : "", Colour::kDim},
             {outcomes.empty() ? nothing : Join(outcomes, ", ")}});
}

std::string StepsTable(const v1::Bisection& found, const Style& style) {
  Table table({{"run", Column::Kind::kNumber},
               {"from"},
               {"to"},
               {"subject", Column::Kind::kWrapping, 1},
               {"time", Column::Kind::kNumber},
               {""},
               {"result", Column::Kind::kWrapping}});
  for (const v1::BisectStep& step : found.steps()) AddStep(step, table);
  return table.Render(style);
}

std::string HeadingOf(const v1::Culprit& culprit) {
  if (culprit.doubt().empty())
    return fmt::format("Culprit: {:.12} {}", culprit.commit().commit(), culprit.commit().subject());
  return fmt::format("Not pinned: {:.12}..{:.12} has {}. {}", culprit.baseline().commit(),
                     culprit.commit().commit(), Count(culprit.candidates_size(), "candidate"),
                     culprit.doubt());
}

std::string FindingOf(const v1::Culprit& culprit, const Style& style) {
  constexpr std::size_t kMaxMessageBytes = 400;
  const std::string part =
      culprit.has_whole_change() ? "of the " + Change(culprit.whole_change()) : "of the change";
  return Paragraph(
             Join({culprit.case_name() + ":", culprit.metric(),
                   culprit.has_change() ? Change(culprit.change()) : "", Margin(culprit.interval()),
                   Word(culprit.verdict()), fmt::format("(run {}).", culprit.run_id()),
                   culprit.partial() ? "That is only a part " + part + " between the ends." : ""},
                  " "),
             style, "  ") +
         (culprit.message().empty()
              ? ""
              : PrintableLines(Abridge(culprit.message(), kMaxMessageBytes), "    ") + "\n");
}

std::string BisectionTable(const v1::Bisection& found, const Style& style) {
  std::vector<std::string> blocks = {StepsTable(found, style)};
  std::map<std::string, std::size_t> places;
  for (const v1::Culprit& culprit : found.culprits()) {
    const auto [place, is_new] = places.emplace(HeadingOf(culprit), blocks.size());
    if (is_new) blocks.push_back(Paint(Paragraph(place->first, style), Colour::kBold, style));
    blocks[place->second] += FindingOf(culprit, style);
  }
  blocks.push_back(Notices({found.notices().begin(), found.notices().end()}, style));
  return Join(blocks, "\n");
}

std::string BisectionCsv(const v1::Bisection& found) {
  Csv csv(
      "commit,case,metric,change,low,high,verdict,whole_change,partial,subject,parent,candidates,"
      "run,note");
  for (const v1::Culprit& culprit : found.culprits()) {
    const bool is_pinned = culprit.doubt().empty();
    const std::string& parent = culprit.baseline().commit();
    csv.Text((is_pinned ? "" : parent + "..") + culprit.commit().commit());
    csv.Text(culprit.case_name()).Text(culprit.metric());
    csv.Number(culprit.change(), culprit.has_change());
    csv.Bounds(culprit.interval(), culprit.has_interval()).Text(Word(culprit.verdict()));
    csv.Number(culprit.whole_change(), culprit.has_whole_change());
    csv.Text(culprit.partial() ? "true" : "false");
    csv.Text(is_pinned ? culprit.commit().subject() : "").Text(parent);
    csv.Text(Join({culprit.candidates().begin(), culprit.candidates().end()}, " "));
    csv.Number(culprit.run_id()).Text(Join({culprit.doubt(), culprit.message()}, " ")).EndRow();
  }
  return csv.text();
}

}  // namespace

Report BisectionReport(const v1::Bisection& found) {
  return {.message = found,
          .table = [&](const Style& style) { return BisectionTable(found, style); },
          .csv = [&] { return BisectionCsv(found); },
          .notices = {found.notices().begin(), found.notices().end()}};
}

}  // namespace gpubench::client
