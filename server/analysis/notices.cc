#include "server/analysis/notices.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "proto/common/text.h"
#include "server/analysis/rounds.h"

namespace gpubench::analysis {
namespace {

void NoteDifference(std::string_view what, const std::string& before, const std::string& now,
                    std::set<std::string>& notices) {
  if (before.empty() || now.empty() || before == now) return;
  notices.insert(fmt::format("The {} differs: {} in the baseline, {} now.", what, before, now));
}

std::string ThresholdText(const v1::Metric& metric) {
  return metric.has_threshold() ? fmt::format("{:g}%", 100 * metric.threshold()) : "the default";
}

}  // namespace

void Notices::Add(const v1::CaseResult* baseline, const v1::CaseResult* current,
                  const CaseJudgement& judged) {
  ++cases_;
  identical_ += judged.diff.identical() ? 1 : 0;
  if (baseline == nullptr || current == nullptr) return;
  AddConditions(baseline->conditions(), current->conditions());
  if (baseline->status() != v1::CASE_STATUS_OK) return;
  now_skipped_ += judged.diff.verdict() == v1::VERDICT_SKIPPED ? 1 : 0;
  if (current->status() != v1::CASE_STATUS_OK) return;
  ++compared_;
  AddThresholds(*baseline, *current);
  if (baseline->terms().empty() && !current->terms().empty() &&
      baseline->timer() != v1::TIMER_UNSPECIFIED) {
    differences_.insert(
        "An earlier release stored the baseline without its terms and outputs, so a change in "
        "those "
        "may not show. `gpubench diff --remeasure` compares them.");
  }
  jump_ = std::max(jump_, judged.jump);
  could_be_drift_ |= judged.could_be_drift;
  is_too_noisy_ |=
      judged.jump == 0 && judged.time && judged.time->diff.verdict() == v1::VERDICT_INCONCLUSIVE;
}

void Notices::AddConditions(const v1::Conditions& before, const v1::Conditions& now) {
  NoteDifference("device", before.device().model(), now.device().model(), differences_);
  NoteDifference("driver", before.device().driver(), now.device().driver(), differences_);
  NoteDifference("compiler", before.compiler(), now.compiler(), differences_);
  if (!before.device().uuid().empty() && !now.device().uuid().empty() &&
      before.device().uuid() != now.device().uuid()) {
    differences_.insert(
        "Some cases ran on another card than their baseline did, and cards of one model differ. "
        "--remeasure puts both sides on one.");
  }
  if (now.device().uuid().empty())
    NoteDifference("node", before.device().node(), now.device().node(), differences_);
  if (before.clock_hz() <= 0 || now.clock_hz() <= 0) return;
  clocks_before_.push_back(before.clock_hz() / 1e6);
  clocks_now_.push_back(now.clock_hz() / 1e6);
}

void Notices::AddThresholds(const v1::CaseResult& baseline, const v1::CaseResult& current) {
  for (const v1::Metric& now : current.metrics()) {
    const v1::Metric* before = FindMetric(baseline, now.name());
    if (before == nullptr || !Gates(now) ||
        (options_.threshold && now.kind() == v1::METRIC_KIND_TIME) ||
        (before->has_threshold() == now.has_threshold() && before->threshold() == now.threshold()))
      continue;
    differences_.insert(fmt::format(
        "The threshold of {} differs: {} in the baseline, {} now. The stricter one applies.",
        now.name(), ThresholdText(*before), ThresholdText(now)));
  }
}

// Empty if no time is inconclusive for its noise.
std::string Notices::HowToSettle() const {
  if (could_be_drift_) {
    return fmt::format(
        "These runs were measured at different times, so a change under {:.0f}% may be the "
        "machine's drift. {} {} runs of history, or a --threshold.",
        kDriftAllowance * 100,
        options_.can_remeasure ? "`gpubench diff --remeasure` settles it; so do"
                               : "To settle it, give the baseline's branch",
        kMinHistory);
  }
  if (!is_too_noisy_) return "";
  return fmt::format(
      "An inconclusive time is too noisy to be called changed or unchanged. {}",
      options_.paired          ? "Raise --max-time or --threshold, or measure on a quieter machine."
      : options_.can_remeasure ? "`gpubench diff --remeasure` measures both sides in turn."
                               : "Take more repetitions, or raise --threshold.");
}

std::vector<std::string> Notices::Texts() const {
  std::set<std::string> differences = differences_;
  if (!clocks_now_.empty() && std::abs(Median(clocks_now_) / Median(clocks_before_) - 1) > 0.01) {
    NoteDifference("clock", fmt::format("{:.0f} MHz", Median(clocks_before_)),
                   fmt::format("{:.0f} MHz", Median(clocks_now_)), differences);
  }
  std::vector<std::string> texts(differences.begin(), differences.end());
  if (identical_ > 0) {
    texts.push_back(fmt::format("{} the same on both sides, and so {} not run.",
                                Count(identical_, "case") + (identical_ == 1 ? " is" : " are"),
                                identical_ == 1 ? "was" : "were"));
  }
  if (cases_ > 0 && compared_ + identical_ == 0 && !options_.baseline_missing)
    texts.emplace_back("No case is ok on both sides, so no time or signal was compared.");
  if (now_skipped_ > 0) {
    texts.push_back(
        fmt::format("{} that ran in the baseline {} skipped now, which counts as removed.",
                    Count(now_skipped_, "case"), now_skipped_ == 1 ? "is" : "are"));
  }
  if (!options_.same_inputs)
    texts.emplace_back("The runs had different seeds, so a signal that moved is inconclusive.");
  if (jump_ > 0) {
    texts.push_back(fmt::format(
        "Cases of this project have jumped before and come back, so a change under {:.0f}% is "
        "inconclusive. {}",
        (jump_ - 1) * 100,
        options_.can_remeasure ? "`gpubench diff --remeasure` settles it."
                               : "Run the benchmark again, to see whether the change stays."));
  }
  if (const std::string advice = HowToSettle(); !advice.empty()) texts.push_back(advice);
  return texts;
}

}  // namespace gpubench::analysis
