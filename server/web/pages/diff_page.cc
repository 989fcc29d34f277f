#include <algorithm>
#include <cmath>
#include <memory>

#include "proto/common/describe.h"
#include "proto/common/describe_diff.h"
#include "proto/common/quantity.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/web/pages/distribution.h"
#include "server/web/pages/pages.h"
#include "server/web/pages/parts.h"
#include "server/web/pages/source_diff.h"

namespace gpubench::web {
namespace {

using Cases = Packed<v1::CaseDiff>;

constexpr std::size_t kMostDistributions = 6;
constexpr std::size_t kMostDistributionsOfReport = 24;

v1::DiffRunsRequest RequestOf(const Visit& visit, const std::string& ref) {
  v1::DiffRunsRequest request;
  request.mutable_current()->set_ref(ref);
  request.set_baseline(visit.Get("baseline"));
  // As the run's owner would mean it, so that a link shows everyone the same.
  if (request.baseline() == "previous") {
    const v1::Run run = visit.queries.Find(visit.caller, request.current());
    const v1::Run before = visit.queries.Previous(run);
    request.set_baseline(std::to_string(before.id()));
  }
  if (const std::string threshold = visit.Get("threshold"); !threshold.empty())
    request.set_threshold(ParsePercent(threshold));
  request.set_strict(!visit.Get("strict").empty());
  for (const std::string& name : Split(visit.Get("fail_on"), ',')) request.add_fail_on(name);
  request.set_force(!visit.Get("force").empty());
  request.set_allow_missing_baseline(!visit.Get("allow_missing_baseline").empty());
  return request;
}

// Goes by the baseline's name while that gives the same run, for the notices on how it was found.
analysis::DiffResult DiffOf(const Visit& visit, const std::string& ref) {
  v1::DiffRunsRequest request = RequestOf(visit, ref);
  const std::string run = visit.Get("baseline_run");
  {
    analysis::DiffResult by_name = visit.queries.DiffRuns(visit.caller, request);
    if (run.empty() || run == std::to_string(by_name.summary.baseline().id())) return by_name;
  }
  request.set_baseline(run);
  return visit.queries.DiffRuns(visit.caller, request);
}

// Places changes across a bar, in percent of its width, with zero in the middle.
class Scale {
 public:
  // Makes it wide enough for the case's thresholds and changes, up to 100%. Larger changes would
  // flatten the rest.
  void Widen(const v1::CaseDiff& diff) {
    for (const v1::MetricDiff& metric : diff.metrics()) {
      if (!metric.has_change() || !metric.gates() || !IsShown(metric)) continue;
      const double reach = std::max({std::abs(metric.change()), std::abs(metric.interval().low()),
                                     std::abs(metric.interval().high())});
      for (const double round : {0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0}) {
        if (limit_ < std::max(1.1 * reach, 2 * metric.threshold()))
          limit_ = std::max(limit_, round);
      }
    }
  }

  Object Ends() const {
    return {{"least", fmt::format("−{:g}%", 100 * limit_)},
            {"most", fmt::format("+{:g}%", 100 * limit_)}};
  }

  Data Bar(const v1::MetricDiff& metric) const {
    if (!metric.has_change() || metric.kind() == v1::METRIC_KIND_RESOURCE) return false;
    const double change = metric.change();
    const bool has_interval = metric.has_interval();
    return Object{{"band", Text(At(-metric.threshold()))},
                  {"band_width", Text(At(metric.threshold()) - At(-metric.threshold()))},
                  {"low", Text(At(has_interval ? metric.interval().low() : change))},
                  {"high", Text(At(has_interval ? metric.interval().high() : change))},
                  {"at", Text(At(change))},
                  {"beyond", IfAny(std::abs(change) <= limit_ ? "" : (change > 0 ? "»" : "«"))}};
  }

 private:
  double At(double change) const { return 50 + 47 * std::clamp(change / limit_, -1.0, 1.0); }
  static std::string Text(double percent) { return fmt::format("{:.1f}%", percent); }

  double limit_ = 0.02;
};

Object Line(const std::string& label, const v1::MetricDiff& metric, v1::Verdict verdict,
            const Scale& scale) {
  const auto quantity = [&](bool has, double value) {
    return has ? Quantity(value, metric.unit()) : "";
  };
  Object line = Badge(Word(verdict));
  // Up is worse only where lower is better.
  if (metric.better() == v1::BETTER_HIGHER && verdict == v1::VERDICT_REGRESSED) line["sign"] = "▼";
  if (metric.better() == v1::BETTER_HIGHER && verdict == v1::VERDICT_IMPROVED) line["sign"] = "▲";
  const bool is_aside = metric.has_delta() && !metric.gates();
  if (is_aside) line["tone"] = "plain";
  line.insert({{"label", label},
               {"aside", IfAny(Join({metric.better() == v1::BETTER_HIGHER ? "higher is better" : "",
                                     is_aside ? "does not gate" : ""},
                                    ", "))},
               {"before", quantity(metric.has_baseline(), metric.baseline())},
               {"after", quantity(metric.has_current(), metric.current())},
               {"change", metric.has_change() ? Change(metric.change()) : ""},
               {"margin", Margin(metric.interval())},
               {"bar", scale.Bar(metric)}});
  return line;
}

// As in a terminal, the time shares the case's line only if it has earned the case's verdict.
Object Row(const Visit& visit, const v1::CaseDiff& diff, const Scale& scale, Footnotes& notes) {
  const auto time = std::ranges::find(diff.metrics(), v1::METRIC_KIND_TIME, &v1::MetricDiff::kind);
  const bool with_time = time != diff.metrics().end() && time->verdict() == diff.verdict();
  Object row = Line(diff.name(), with_time ? *time : v1::MetricDiff(), diff.verdict(), scale);
  if (diff.baseline_status() != v1::CASE_STATUS_OK || diff.current_status() != v1::CASE_STATUS_OK) {
    if (!with_time || !time->has_baseline()) row["before"] = Word(diff.baseline_status());
    if (!with_time || !time->has_current()) row["after"] = Word(diff.current_status());
  }
  if (diff.identical()) row["before"] = row["after"] = "identical";
  List others;
  for (const v1::MetricDiff& metric : diff.metrics()) {
    if (IsShown(metric) && (!with_time || &metric != &*time))
      others.emplace_back(Line(metric.name(), metric, metric.verdict(), scale));
  }
  row.insert({{"others", others},
              {"link", IfAny(visit.is_report() ? "" : visit.LinkWith({{"case", diff.name()}}))},
              {"marks", notes.Add(diff.warnings(),
                                  IsFailure(diff.current_status()) ? "" : diff.message())}});
  return row;
}

List DistributionsOf(const Visit& visit, const v1::DiffSummary& summary, const Cases& cases,
                     const Slice& slice) {
  const std::size_t most = visit.is_report() ? kMostDistributionsOfReport : kMostDistributions;
  const v1::Run& run = summary.current();
  List charts;
  for (std::size_t i = slice.begin, tried = 0; i < slice.end && tried < most; ++i) {
    const v1::CaseDiff diff = cases[i];
    if (diff.baseline_status() != v1::CASE_STATUS_OK || diff.current_status() != v1::CASE_STATUS_OK)
      continue;
    ++tried;
    const auto current = WholeCase(visit, run.id(), v1::SIDE_CURRENT, diff.name());
    const auto baseline =
        summary.paired()
            ? WholeCase(visit, run.id(), v1::SIDE_BASELINE, diff.name())
            : WholeCase(
                  visit,
                  diff.baseline_run_id() != 0 ? diff.baseline_run_id() : summary.baseline().id(),
                  v1::SIDE_CURRENT,
                  diff.baseline_name().empty() ? diff.name() : diff.baseline_name());
    const auto chart = current && baseline ? Distributions(*baseline, *current) : std::nullopt;
    if (chart) charts.emplace_back(Describe(*chart));
  }
  return charts;
}

Data SourcesOf(const Visit& visit, const v1::DiffSummary& summary) {
  const v1::RunSpec spec = visit.queries.GetSpec(visit.caller, summary.current());
  v1::Sources before = spec.against().sources();
  if (!summary.paired()) {
    if (!summary.has_baseline()) return false;
    before = visit.queries.GetSpec(visit.caller, summary.baseline()).sources();
  }
  if (before.files().empty() || spec.sources().files().empty()) return false;
  return SourceDiff(before, spec.sources(), [&](const std::string& digest, std::size_t most) {
    return visit.queries.ReadSmallFile(digest, most);
  });
}

List CodeChangesOf(const Cases& cases, const Slice& slice) {
  constexpr std::size_t kMostCases = 24;
  List changed;
  for (std::size_t i = slice.begin; i < slice.end && changed.size() < kMostCases; ++i) {
    const v1::CaseDiff diff = cases[i];
    if (diff.instructions().empty()) continue;
    changed.emplace_back(
        Object{{"name", diff.name()}, {"changes", Join(DescribeCodeChanges(diff), "; ")}});
  }
  return changed;
}

std::string HistoryLink(const Visit& visit, const v1::Run& run, const v1::CaseDiff& diff) {
  if (diff.metrics().empty()) return "";
  return visit.Link(HistoryRoute(run, diff.name(), diff.metrics(0).name(), v1::TIMER_UNSPECIFIED));
}

Object Heading(const Visit& visit, const v1::DiffSummary& summary, const TimeEvidence& evidence) {
  const v1::Run& run = summary.current();
  List counts;
  for (const v1::VerdictCount& count : summary.counts()) {
    const std::string word = Word(count.verdict());
    Object badge = Badge(word);
    badge.insert({{"count", std::to_string(count.cases())},
                  {"chosen", visit.Get("verdict") == word},
                  {"link", IfAny(visit.LinkWith({{"verdict", word}, {"case", ""}}))}});
    counts.emplace_back(badge);
  }
  Route baseline = RunRoute(summary.paired() ? run.id() : summary.baseline().id());
  if (summary.paired()) baseline.query["side"] = "baseline";
  const bool gates =
      !visit.Get("gate").empty() || !visit.Get("strict").empty() || !visit.Get("fail_on").empty();
  return {{"id", std::to_string(run.id())},
          {"created", TimeOf(run.created())},
          {"owner", run.owner()},
          {"counts", counts},
          {"gate", IfAny(gates ? DescribeGate(summary.gate()) : "")},
          {"gate_passed", summary.gate().passed()},
          {"mean", IfAny(DescribeMeanChange(summary))},
          {"baseline", DescribeBaseline(summary)},
          {"baseline_link",
           IfAny(summary.paired() || summary.has_baseline() ? visit.Link(baseline) : "")},
          {"current", DescribeSide(run)},
          {"current_link", IfAny(visit.Link(RunRoute(run.id())))},
          {"evidence", IfAny(evidence.Describe(summary))},
          {"notices", TextsOf(NoticesOf(summary))}};
}

}  // namespace

Page DiffPage(const Visit& visit, const std::string& ref) {
  visit.caller.RequireCall("DiffRuns");
  const auto diff = std::make_shared<analysis::DiffResult>(DiffOf(visit, ref));
  const v1::Run& run = diff->summary.current();
  const auto fits = NameFilter(visit);
  const std::string only = visit.Get("case");
  const std::string verdict = visit.Get("verdict");
  Cases& cases = diff->cases;
  std::vector<std::size_t> shown;
  TimeEvidence evidence;
  Scale scale;
  Failures failures;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const v1::CaseDiff item = cases[i];
    evidence.Add(item);
    if (!fits(item.name()) || (!only.empty() && item.name() != only) ||
        (!verdict.empty() && Word(item.verdict()) != verdict))
      continue;
    shown.push_back(i);
    scale.Widen(item);
    if (IsFailure(item.current_status())) failures.Add(item.name(), item.message());
  }
  cases.Arrange(shown);

  Object values = Heading(visit, diff->summary, evidence);
  const Slice slice(visit, cases.size());
  slice.Fill(values, [&visit, diff, scale](std::size_t i, Footnotes& notes) {
    return Row(visit, diff->cases[i], scale, notes);
  });
  const List charts = DistributionsOf(visit, diff->summary, cases, slice);
  const List code = CodeChangesOf(cases, slice);
  const bool is_narrowed = !only.empty() || !verdict.empty() || !visit.Get("find").empty();
  values.insert({{"ends", scale.Ends()},
                 {"find", visit.Get("find")},
                 {"kept", KeptFields(visit, {"find", "case"})},
                 {"narrowed", IfAny(is_narrowed ? Count(cases.size(), "case") : "")},
                 {"all_link", visit.LinkWith({{"case", ""}, {"verdict", ""}, {"find", ""}})},
                 {"history_link",
                  IfAny(only.empty() || shown.empty() ? "" : HistoryLink(visit, run, cases[0]))},
                 {"has_cases", !shown.empty()},
                 {"charts", charts},
                 {"has_charts", !charts.empty()},
                 {"has_more_samples", cases.size() > charts.size()},
                 {"failures", failures.Describe(visit, run.id(), v1::SIDE_CURRENT)},
                 {"code", code},
                 {"has_code", !code.empty()},
                 {"sources", SourcesOf(visit, diff->summary)}});
  return {"diff", fmt::format("Diff of run {} · {}", run.id(), run.project()), std::move(values)};
}

}  // namespace gpubench::web
