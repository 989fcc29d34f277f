#include <fmt/format.h>

#include <algorithm>

#include "client/format/csv.h"
#include "client/format/diff_rows.h"
#include "client/format/junit.h"
#include "client/format/markdown.h"
#include "client/format/report.h"
#include "client/format/text.h"
#include "proto/common/describe.h"
#include "proto/common/describe_diff.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

CaseDiffs CasesOf(const v1::DiffRunsResponse& response) {
  return {response.cases().data(), static_cast<std::size_t>(response.cases_size())};
}

std::string DiffTable(const v1::DiffRunsResponse& response, const MoreMetrics& more,
                      const Style& style) {
  const v1::DiffSummary& summary = response.summary();
  Notes notes;
  const Table table = DiffRows(CasesOf(response), more, notes);
  return Join(
      {Paragraph(DescribeBaseline(summary), style, "Baseline: ") +
           Paragraph(DescribeSide(summary.current()), style, "Current:  ") +
           Paragraph(DescribeEvidence(response), style, "Evidence: "),
       table.Render(style),
       Paragraph(ArrowLegend(CasesOf(response)), style) + notes.Footnotes(style),
       notes.Failures(style),
       Paragraph(DescribeCounts(summary), style) + Paragraph(DescribeMeanChange(summary), style) +
           Notices(NoticesOf(summary), style)},
      "\n");
}

std::string DiffMarkdown(const v1::DiffRunsResponse& response, const MoreMetrics& more,
                         Gating gating) {
  const v1::DiffSummary& summary = response.summary();
  const auto line = [](std::string_view start, const std::string& text) {
    return text.empty() ? "" : fmt::format("{}{}\n", start, Prose(text));
  };
  const std::string head = Join(
      {line("### gpubench: ", DescribeCounts(summary)),
       gating == Gating::kNone ? "" : "**" + Prose(DescribeGate(summary.gate())) + "**\n",
       line("", DescribeMeanChange(summary)),
       line("- Baseline: ", DescribeBaseline(summary)) +
           line("- Current: ", DescribeSide(summary.current())) +
           line("- Evidence: ", DescribeEvidence(response)) + MarkdownNotices(NoticesOf(summary))},
      "\n");

  // What a reviewer need not read is folded away, and is the first to be left out.
  const auto is_news = [](const v1::CaseDiff* diff) {
    return diff->verdict() != v1::VERDICT_UNCHANGED || !diff->warnings().empty();
  };
  std::vector<const v1::CaseDiff*> cases(CasesOf(response).begin(), CasesOf(response).end());
  std::ranges::stable_partition(
      cases, [](const v1::CaseDiff* diff) { return diff->verdict() != v1::VERDICT_UNCHANGED; });
  const std::size_t news = std::ranges::stable_partition(cases, is_news).begin() - cases.begin();
  return FitMarkdown(cases.size(), "case", [&](std::size_t count) {
    const CaseDiffs shown = CaseDiffs(cases).first(count);
    const CaseDiffs quiet = shown.subspan(std::min(count, news));
    Notes notes;
    const std::string table = DiffRows(shown.first(count - quiet.size()), more, notes).Markdown();
    const std::string folded =
        quiet.empty() ? ""
                      : fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n",
                                    Count(quiet.size(), "unchanged case"),
                                    DiffRows(quiet, more, notes).Markdown());
    return Join({head, table, folded, line("", ArrowLegend(shown)), notes.Markdown()}, "\n");
  });
}

std::string DiffCsv(const v1::DiffRunsResponse& response) {
  Csv csv(
      "case,metric,unit,baseline,current,delta,change,low,high,verdict,evidence,note,kernel,"
      "variant");
  for (const v1::CaseDiff& diff : response.cases()) {
    const auto add = [&](const v1::MetricDiff& metric) {
      csv.Text(diff.name()).Text(metric.name()).Text(metric.unit());
      csv.Number(metric.baseline(), metric.has_baseline());
      csv.Number(metric.current(), metric.has_current());
      csv.Number(metric.delta(), metric.has_delta()).Number(metric.change(), metric.has_change());
      csv.Bounds(metric.interval(), metric.has_interval());
      csv.Text(Word(diff.metrics().empty() ? diff.verdict() : metric.verdict()));
      csv.Text(Word(metric.evidence())).Note(diff.message(), diff.warnings());
      csv.Text(diff.kernel()).Text(diff.variant()).EndRow();
    };
    if (diff.metrics().empty()) add(v1::MetricDiff());
    std::ranges::for_each(diff.metrics(), add);
  }
  return csv.text();
}

}  // namespace

Report DiffReport(const v1::DiffRunsResponse& response, Gating gating, const MoreMetrics& more) {
  const std::vector<std::string> notices = NoticesOf(response.summary());
  return {
      .message = response,
      .table = [&response, more](const Style& style) { return DiffTable(response, more, style); },
      .csv = [&] { return DiffCsv(response); },
      .markdown = [&response, more, gating] { return DiffMarkdown(response, more, gating); },
      .junit = [&response, gating,
                notices] { return DiffJunit(response, gating == Gating::kStrict, notices); },
      .notices = notices};
}

}  // namespace gpubench::client
