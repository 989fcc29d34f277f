#include "proto/common/describe_diff.h"

#include <fmt/format.h>

#include <algorithm>

#include "proto/common/describe.h"
#include "proto/common/quantity.h"
#include "proto/common/words.h"

namespace gpubench {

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

void TimeEvidence::Add(const v1::CaseDiff& diff) {
  for (const v1::MetricDiff& metric : diff.metrics()) {
    if (metric.kind() != v1::METRIC_KIND_TIME || !metric.has_delta()) continue;
    kinds_.insert(Word(metric.evidence()));
    least_threshold_ = std::min(least_threshold_, metric.threshold());
    most_threshold_ = std::max(most_threshold_, metric.threshold());
  }
}

std::string TimeEvidence::Describe(const v1::DiffSummary& summary) const {
  if (kinds_.empty()) return "";
  const std::string least = fmt::format("{:.3g}%", 100 * least_threshold_);
  const std::string most = fmt::format("{:.3g}%", 100 * most_threshold_);
  return fmt::format("{} ({}); threshold {}", Join({kinds_.begin(), kinds_.end()}, ", "),
                     summary.paired() ? "both sides took turns on the device"
                                      : "stored runs, measured at different times",
                     least == most ? least : least + " to " + most);
}

std::string DescribeEvidence(const v1::DiffRunsResponse& response) {
  TimeEvidence evidence;
  for (const v1::CaseDiff& diff : response.cases()) evidence.Add(diff);
  return evidence.Describe(response.summary());
}

std::string DescribeCounts(const v1::DiffSummary& summary) {
  std::vector<std::string> counts;
  std::size_t cases = 0;
  for (const v1::VerdictCount& count : summary.counts()) {
    counts.push_back(fmt::format("{} {}", count.cases(), Word(count.verdict())));
    cases += count.cases();
  }
  return Join({Count(cases, "case"), Join(counts, ", ")}, ": ") + ".";
}

std::string DescribeMeanChange(const v1::DiffSummary& summary) {
  if (!summary.has_time_change()) return "";
  return Join({"Time, as a geometric mean:", Change(summary.time_change()),
               Margin(summary.time_change_interval())},
              " ");
}

std::vector<std::string> NoticesOf(const v1::DiffSummary& summary) {
  std::vector<std::string> notices(summary.notices().begin(), summary.notices().end());
  const v1::Run& run = summary.current();
  if (!run.error().empty()) notices.push_back(run.error());
  notices.insert(notices.end(), run.notices().begin(), run.notices().end());
  return notices;
}

bool IsShown(const v1::MetricDiff& metric) {
  const std::string& name = metric.name();
  switch (metric.kind()) {
    case v1::METRIC_KIND_DERIVED:
      // These follow from the time, and gate only if --fail-on names them.
      return metric.gates() || (name != "bandwidth" && name != "bandwidth_share" &&
                                name != "flops" && name != "speedup");
    case v1::METRIC_KIND_RESOURCE:
      return metric.delta() != 0 && metric.verdict() != v1::VERDICT_UNCHANGED;
    case v1::METRIC_KIND_COMPILE_TIME:
      return metric.verdict() == v1::VERDICT_IMPROVED || metric.verdict() == v1::VERDICT_REGRESSED;
    default:
      return true;
  }
}

std::vector<std::string> DescribeCodeChanges(const v1::CaseDiff& diff) {
  std::vector<std::string> changes;
  for (const char* name : {"registers", "spills", "shared_memory"}) {
    const auto metric = std::ranges::find(diff.metrics(), name, &v1::MetricDiff::name);
    if (metric == diff.metrics().end() || metric->delta() == 0) continue;
    changes.push_back(fmt::format("{}: {} to {}", name,
                                  Quantity(metric->baseline(), metric->unit()),
                                  Quantity(metric->current(), metric->unit())));
  }
  for (const v1::InstructionChange& change : diff.instructions())
    changes.push_back(
        fmt::format("{}: {} to {}", change.kind(), change.baseline(), change.current()));
  return changes;
}

}  // namespace gpubench
