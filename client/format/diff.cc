#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/format/csv.h"
#include "client/format/describe.h"
#include "client/format/diff_rows.h"
#include "client/format/junit.h"
#include "client/format/markdown.h"
#include "client/format/quantity.h"
#include "client/format/report.h"
#include "proto/words.h"

namespace gpubench::client {
namespace {

std::string DescribeSide(const v1::Run& run) {
  return Join({fmt::format("run {}", run.id()), DescribeRun(run)}, " · ");
}

std::string DescribeBaseline(const v1::DiffSummary& summary) {
  const std::int64_t id = summary.baseline().id();
  if (!summary.paired()) return id == 0 ? "none" : DescribeSide(summary.baseline());
  // Only its sources served, so the device and mode of its own run would mislead.
  const v1::Baseline& baseline = summary.current().baseline();
  return Join(
      {baseline.ref() == std::to_string(id) ? "" : baseline.ref(),
       id == 0 ? "" : fmt::format("the sources of run {}", id), DescribeGit(baseline.git())},
      " · ");
}

// Empty if no times were compared.
std::string DescribeEvidence(const v1::DiffRunsResponse& response) {
  std::set<std::string> kinds;
  std::set<double> thresholds;
  for (const v1::CaseDiff& diff : response.cases()) {
    for (const v1::MetricDiff& metric : diff.metrics()) {
      if (metric.kind() != v1::METRIC_KIND_TIME || !metric.has_delta()) continue;
      kinds.insert(Word(metric.evidence()));
      thresholds.insert(100 * metric.threshold());
    }
  }
  if (kinds.empty()) return "";
  const std::string least = fmt::format("{:.3g}%", *thresholds.begin());
  const std::string most = fmt::format("{:.3g}%", *thresholds.rbegin());
  return fmt::format("{} ({}); threshold {}", Join({kinds.begin(), kinds.end()}, ", "),
                     response.summary().paired() ? "both sides took turns on the device"
                                                 : "stored runs, measured at different times",
                     least == most ? least : least + " to " + most);
}

// "3 cases: 1 regressed, 2 unchanged."
std::string Counts(const v1::DiffSummary& summary) {
  std::vector<std::string> counts;
  std::size_t cases = 0;
  for (const v1::VerdictCount& count : summary.counts()) {
    counts.push_back(fmt::format("{} {}", count.cases(), Word(count.verdict())));
    cases += count.cases();
  }
  return Join({Count(cases, "case"), Join(counts, ", ")}, ": ") + ".";
}

std::string MeanChange(const v1::DiffSummary& summary) {
  if (!summary.has_time_change()) return "";
  return Join({"Time, as a geometric mean:", Change(summary.time_change()),
               Margin(summary.time_change_interval())},
              " ");
}

// The diff's own, and then those of the current run.
std::vector<std::string> NoticesOf(const v1::DiffSummary& summary) {
  std::vector<std::string> notices(summary.notices().begin(), summary.notices().end());
  const v1::Run& run = summary.current();
  if (!run.error().empty()) notices.push_back(run.error());
  notices.insert(notices.end(), run.notices().begin(), run.notices().end());
  return notices;
}

CaseDiffs CasesOf(const v1::DiffRunsResponse& response) {
  return {response.cases().data(), static_cast<std::size_t>(response.cases_size())};
}

std::string DiffTable(const v1::DiffRunsResponse& response, const Style& style) {
  const v1::DiffSummary& summary = response.summary();
  Notes notes;
  const Table table = DiffRows(CasesOf(response), notes);
  return Join({Paragraph(DescribeBaseline(summary), style, "Baseline: ") +
                   Paragraph(DescribeSide(summary.current()), style, "Current:  ") +
                   Paragraph(DescribeEvidence(response), style, "Evidence: "),
               table.Render(style),
               Paragraph(ArrowLegend(CasesOf(response)), style) + notes.Footnotes(style),
               notes.Failures(style),
               Paragraph(Counts(summary), style) + Paragraph(MeanChange(summary), style) +
                   Notices(NoticesOf(summary), style)},
              "\n");
}

std::string DiffMarkdown(const v1::DiffRunsResponse& response, Gating gating) {
  const v1::DiffSummary& summary = response.summary();
  const auto line = [](std::string_view start, const std::string& text) {
    return text.empty() ? "" : fmt::format("{}{}\n", start, Prose(text));
  };
  const std::string head = Join(
      {line("### gpubench: ", Counts(summary)),
       gating == Gating::kNone ? "" : "**" + Prose(DescribeGate(summary.gate())) + "**\n",
       line("", MeanChange(summary)),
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
    const std::string table = DiffRows(shown.first(count - quiet.size()), notes).Markdown();
    const std::string folded =
        quiet.empty()
            ? ""
            : fmt::format("<details><summary>{}</summary>\n\n{}\n</details>\n",
                          Count(quiet.size(), "unchanged case"), DiffRows(quiet, notes).Markdown());
    return Join({head, table, folded, line("", ArrowLegend(shown)), notes.Markdown()}, "\n");
  });
}

std::string DiffCsv(const v1::DiffRunsResponse& response) {
  Csv csv("case,metric,unit,baseline,current,delta,change,low,high,verdict,evidence,note");
  for (const v1::CaseDiff& diff : response.cases()) {
    const auto add = [&](const v1::MetricDiff& metric) {
      csv.Text(diff.name()).Text(metric.name()).Text(metric.unit());
      csv.Number(metric.baseline(), metric.has_baseline());
      csv.Number(metric.current(), metric.has_current());
      csv.Number(metric.delta(), metric.has_delta()).Number(metric.change(), metric.has_change());
      csv.Bounds(metric.interval(), metric.has_interval());
      csv.Text(Word(diff.metrics().empty() ? diff.verdict() : metric.verdict()));
      csv.Text(Word(metric.evidence())).Note(diff.message(), diff.warnings()).EndRow();
    };
    if (diff.metrics().empty()) add(v1::MetricDiff());
    std::ranges::for_each(diff.metrics(), add);
  }
  return csv.text();
}

}  // namespace

Report DiffReport(const v1::DiffRunsResponse& response, Gating gating) {
  const std::vector<std::string> notices = NoticesOf(response.summary());
  return {.message = response,
          .table = [&](const Style& style) { return DiffTable(response, style); },
          .csv = [&] { return DiffCsv(response); },
          .markdown = [&response, gating] { return DiffMarkdown(response, gating); },
          .junit = [&response, gating,
                    notices] { return DiffJunit(response, gating == Gating::kStrict, notices); },
          .notices = notices};
}

}  // namespace gpubench::client
