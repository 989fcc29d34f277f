#include "server/analysis/case_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "proto/common/words.h"
#include "server/analysis/instructions.h"
#include "server/analysis/rounds.h"
#include "server/analysis/stopping.h"
#include "server/analysis/timers.h"

namespace gpubench::analysis {
namespace {

using v1::Warning;

constexpr double kSameClock = 0.005;
constexpr double kSameCappedShare = 0.1;

bool Has(const v1::CaseResult& result, Warning::Kind kind) {
  return std::ranges::count(result.warnings(), kind, &Warning::kind) > 0;
}

// Honest first launches are slower than repeats too, but not twice as slow.
std::string FreshValuesDoubt(const v1::CaseResult& baseline, const v1::CaseResult& current) {
  const bool is_current_fresh = Has(current, Warning::KIND_FRESH_VALUES);
  if (is_current_fresh == Has(baseline, Warning::KIND_FRESH_VALUES)) return "";
  const v1::Metric* fresh = FindMetric(is_current_fresh ? current : baseline, "time");
  const v1::Metric* repeated = FindMetric(is_current_fresh ? baseline : current, "time");
  if (fresh == nullptr || repeated == nullptr || fresh->value() <= repeated->value() ||
      fresh->value() > 2 * repeated->value())
    return "";
  return "Only one side was timed on new input values, which may be why it is slower. Measure both "
         "together, with --against.";
}

// Why the two sides' times say nothing about the code; empty if they do.
std::string TimeDoubt(const v1::CaseResult& baseline, const v1::CaseResult& current) {
  if (!AreComparable(baseline.timer(), current.timer())) {
    const auto name = [](v1::Timer timer) {
      return timer == v1::TIMER_UNSPECIFIED ? "an unknown" : "the " + Word(timer);
    };
    return fmt::format(
        "The baseline used {} timer and this {} timer, so the times are not compared.",
        name(baseline.timer()), name(current.timer()));
  }
  if (const std::string doubt = FreshValuesDoubt(baseline, current); !doubt.empty()) return doubt;
  const v1::Conditions& before = baseline.conditions();
  const v1::Conditions& now = current.conditions();
  const bool throttled = !before.throttle_reasons().empty() || !now.throttle_reasons().empty();
  if (throttled && before.clock_hz() > 0 && now.clock_hz() > 0 &&
      std::abs(now.clock_hz() / before.clock_hz() - 1) > kSameClock) {
    return fmt::format(
        "The GPU was throttled, and ran the baseline at {:.0f} MHz but this at {:.0f} MHz. "
        "Measure again when it is cool.",
        before.clock_hz() / 1e6, now.clock_hz() / 1e6);
  }
  return "";
}

// The verdict where the two statuses alone decide it.
std::optional<v1::Verdict> VerdictOfStatuses(const v1::CaseResult* baseline,
                                             const v1::CaseResult* current) {
  if (current == nullptr) return v1::VERDICT_REMOVED;
  const bool failed_before = baseline != nullptr && IsFailure(baseline->status());
  if (IsFailure(current->status())) return failed_before ? v1::VERDICT_FAILING : v1::VERDICT_BROKEN;
  if (current->unlaunchable() && baseline != nullptr && baseline->status() == v1::CASE_STATUS_OK)
    return v1::VERDICT_BROKEN;
  if (current->status() == v1::CASE_STATUS_SKIPPED) return v1::VERDICT_SKIPPED;
  if (baseline == nullptr || baseline->status() == v1::CASE_STATUS_SKIPPED) {
    return v1::VERDICT_ADDED;
  }
  if (failed_before) return v1::VERDICT_FIXED;
  return std::nullopt;
}

// What a metric's verdict means for its case.
v1::Verdict Contribution(const v1::MetricDiff& metric) {
  // A quicker build does not make a kernel better.
  if (metric.kind() == v1::METRIC_KIND_COMPILE_TIME && metric.verdict() != v1::VERDICT_REGRESSED) {
    return v1::VERDICT_UNCHANGED;
  }
  if (metric.gates()) return metric.verdict();
  if (metric.kind() == v1::METRIC_KIND_TIME) return v1::VERDICT_INCONCLUSIVE;
  const bool signal_moved =
      metric.kind() == v1::METRIC_KIND_SIGNAL && metric.verdict() == v1::VERDICT_CHANGED;
  return signal_moved ? v1::VERDICT_CHANGED : v1::VERDICT_UNCHANGED;
}

v1::Verdict VerdictOfMetrics(const v1::CaseDiff& diff) {
  for (const v1::Verdict verdict : {v1::VERDICT_REGRESSED, v1::VERDICT_INCONCLUSIVE,
                                    v1::VERDICT_IMPROVED, v1::VERDICT_CHANGED}) {
    if (std::ranges::count(diff.metrics(), verdict, Contribution) > 0) return verdict;
  }
  return v1::VERDICT_UNCHANGED;
}

void WarnOfTail(const Judgement::Tail& tail, v1::CaseDiff& diff) {
  Warn(diff, Warning::KIND_OUTLIERS,
       fmt::format("Occasional slow launches weigh on this verdict: the time changed by {:+.1f}% "
                   "with them, and by {:+.1f}% without. Look at `show --samples`.",
                   tail.uncapped * 100, tail.capped * 100));
}

// Jumps that a project's history shows explain a change of their size. Beyond that size, they also
// show that drift does not.
void WeighJumps(const CaseGrounds& grounds, Values history, Judgement& judgement,
                CaseJudgement& result) {
  v1::MetricDiff& diff = judgement.diff;
  const bool has_moved = diff.verdict() == v1::VERDICT_REGRESSED ||
                         diff.verdict() == v1::VERDICT_IMPROVED ||
                         diff.verdict() == v1::VERDICT_CHANGED;
  if (!(has_moved || judgement.could_be_drift) || diff.evidence() == v1::EVIDENCE_EXACT ||
      diff.kind() == v1::METRIC_KIND_COMPILE_TIME)
    return;
  const double factor = grounds.largest_jump(diff.name());
  if (factor <= 1 + diff.threshold()) return;
  if (CouldBeJump(factor, history, diff.baseline(), diff.current())) {
    diff.set_verdict(v1::VERDICT_INCONCLUSIVE);
    if (diff.gates()) result.jump = factor;
  } else if (judgement.could_be_drift && !judgement.tail) {
    diff.set_verdict(VerdictOfMove(diff.better(), diff.delta()));
  }
  judgement.could_be_drift = false;
}

void CompareMetrics(const v1::CaseResult& baseline, const v1::CaseResult& current,
                    const CaseGrounds& all, CaseJudgement& result) {
  Grounds grounds = all.metrics;
  const std::string doubt = TimeDoubt(baseline, current);
  for (const v1::Metric& metric : current.metrics()) {
    const auto past = all.history.find(metric.name());
    std::vector<double> history;
    if (past != all.history.end()) history = WithoutGaps(past->second);
    grounds.history = history;
    const v1::Metric* before = FindMetric(baseline, metric.name());
    Judgement judgement = Judge(before, &metric, grounds);
    v1::MetricDiff& diff = judgement.diff;
    if (before != nullptr && before->unit() != metric.unit()) {
      Warn(result.diff, Warning::KIND_CONDITIONS,
           fmt::format(R"({} was in "{}" and is in "{}" now, so the two are not compared.)",
                       metric.name(), before->unit(), metric.unit()));
      diff.set_verdict(v1::VERDICT_INCONCLUSIVE);
      diff.clear_delta();
      diff.clear_change();
      diff.clear_interval();
      *result.diff.add_metrics() = std::move(diff);
      continue;
    }
    if (!metric.shared_by().empty() && diff.verdict() == v1::VERDICT_REGRESSED) {
      Warn(result.diff, Warning::KIND_CONDITIONS,
           "This compile time is that of all the file's entries. A paired run, such as `run "
           "--against git:HEAD`, finds the one that has grown.");
    }
    // A case that jumps often looks noisy. But its jumps must not excuse more than their size.
    if (diff.evidence() == v1::EVIDENCE_HISTORY && diff.verdict() == v1::VERDICT_INCONCLUSIVE) {
      const double factor = all.largest_jump(metric.name());
      if (!CouldBeJump(factor, history, diff.baseline(), diff.current())) {
        const std::vector<double> calm = WithoutJumps(factor, history);
        Grounds without_jumps = grounds;
        without_jumps.history = calm;
        Judgement second = Judge(before, &metric, without_jumps);
        if (second.diff.verdict() != v1::VERDICT_UNCHANGED) judgement = std::move(second);
      }
    }
    WeighJumps(all, history, judgement, result);
    const bool from_time = metric.kind() == v1::METRIC_KIND_TIME ||
                           metric.kind() == v1::METRIC_KIND_DERIVED ||
                           metric.kind() == v1::METRIC_KIND_KERNEL_TIME;
    const bool doubted = from_time ? !doubt.empty()
                                   : metric.kind() == v1::METRIC_KIND_SIGNAL &&
                                         !all.pairing.same_inputs &&
                                         diff.verdict() != v1::VERDICT_UNCHANGED;
    if (diff.has_delta() && doubted) diff.set_verdict(v1::VERDICT_INCONCLUSIVE);
    if (diff.has_delta() && metric.kind() == v1::METRIC_KIND_TIME) {
      if (doubted) Warn(result.diff, Warning::KIND_CONDITIONS, doubt);
      if (!doubted) result.time = judgement;
      if (!doubted && judgement.tail) WarnOfTail(*judgement.tail, result.diff);
    }
    result.could_be_drift |= judgement.could_be_drift && diff.gates();
    *result.diff.add_metrics() = std::move(diff);
  }
  for (const v1::Metric& metric : baseline.metrics()) {
    if (FindMetric(current, metric.name()) != nullptr) continue;
    v1::MetricDiff& diff = *result.diff.add_metrics() = Judge(&metric, nullptr, {}).diff;
    // Unlike a signal that the suite has dropped, one that is no longer finite may be far worse.
    const auto lost = [&](const Warning& warning) {
      return warning.kind() == Warning::KIND_SIGNAL &&
             (metric.kind() == v1::METRIC_KIND_SIGNAL ||
              (metric.kind() == v1::METRIC_KIND_TIME && warning.message().starts_with("time ")));
    };
    if (Gates(metric) && std::ranges::any_of(current.warnings(), lost)) {
      diff.set_gates(true);
      diff.set_verdict(v1::VERDICT_REGRESSED);
    }
  }
}

void AddBaselineWarnings(const v1::CaseResult& baseline, const v1::CaseResult& current,
                         v1::CaseDiff& diff) {
  for (const Warning& warning : baseline.warnings()) {
    const bool taints_time = warning.kind() == Warning::KIND_THROTTLED ||
                             warning.kind() == Warning::KIND_OTHER_PROCESS ||
                             warning.kind() == Warning::KIND_PRINTS;
    if (taints_time &&
        std::ranges::count(current.warnings(), warning.message(), &Warning::message) == 0) {
      Warn(diff, warning.kind(), "Baseline: " + warning.message());
    }
  }
  if (std::abs(current.capped_share() - baseline.capped_share()) > kSameCappedShare &&
      std::ranges::count(diff.warnings(), Warning::KIND_OUTLIERS, &Warning::kind) == 0) {
    Warn(diff, Warning::KIND_OUTLIERS,
         fmt::format(
             "{:.0f}% of the baseline's samples were capped as outliers, and {:.0f}% of this "
             "side's, so the change leaves out a slow tail. Look at `show --samples`.",
             baseline.capped_share() * 100, current.capped_share() * 100));
  }
}

// A named metric can only count against its case: fewer registers make no kernel `improved`.
void CountNamedMetrics(const std::set<std::string>& names, CaseJudgement& result) {
  for (v1::MetricDiff& metric : *result.diff.mutable_metrics()) {
    if (!names.contains(metric.name())) continue;
    if (metric.verdict() == v1::VERDICT_REGRESSED) metric.set_gates(true);
    const bool is_gone = metric.verdict() == v1::VERDICT_REMOVED;
    if (!is_gone && metric.verdict() != v1::VERDICT_CHANGED) continue;
    result.account.named_metric_changed = true;
    Warn(result.diff, Warning::KIND_CONDITIONS,
         fmt::format("{} {}, and --fail-on names it.", metric.name(),
                     is_gone ? "is no longer reported" : "has changed"));
  }
}

// What is as fast at another task, or at a wrong answer, has not been shown to be as good.
void WithholdPraise(CaseJudgement& result) {
  for (v1::MetricDiff& metric : *result.diff.mutable_metrics()) {
    if (metric.verdict() == v1::VERDICT_IMPROVED || metric.verdict() == v1::VERDICT_UNCHANGED)
      metric.set_verdict(v1::VERDICT_INCONCLUSIVE);
  }
  if (result.diff.verdict() != v1::VERDICT_REGRESSED)
    result.diff.set_verdict(v1::VERDICT_INCONCLUSIVE);
  result.time.reset();
}

// Two rounds can prove next to no slowdown, so one that they only suggest is noted too.
void NoteFewRounds(const v1::CaseResult& current, CaseJudgement& result) {
  if (!Has(current, Warning::KIND_REPETITIONS) || current.stop_reason() != v1::STOP_REASON_BUDGET)
    return;
  for (const v1::MetricDiff& metric : result.diff.metrics()) {
    const v1::Metric* own = FindMetric(current, metric.name());
    if (own == nullptr || !metric.gates() || metric.kind() == v1::METRIC_KIND_COMPILE_TIME ||
        own->rounds_size() >= kMinRounds)
      continue;
    result.account.has_few_rounds = true;
    result.account.looks_worse |=
        VerdictOfMove(metric.better(), metric.delta()) == v1::VERDICT_REGRESSED &&
        std::abs(metric.change()) > metric.threshold();
  }
}

void JudgeBothOk(const v1::CaseResult& baseline, const v1::CaseResult& current,
                 const CaseGrounds& grounds, CaseJudgement& result) {
  v1::CaseDiff& diff = result.diff;
  CompareTermsAndOutputs(baseline, current, grounds.pairing, diff);
  CompareMetrics(baseline, current, grounds, result);
  AddBaselineWarnings(baseline, current, diff);
  CountNamedMetrics(grounds.named_metrics, result);
  diff.set_verdict(VerdictOfMetrics(diff));
  Account& account = result.account;
  account.terms_changed = !diff.terms().empty();
  account.outputs_changed = diff.outputs_changed();
  // A case that the daemon has only built or checked has its status as its evidence.
  const bool was_built =
      std::ranges::count(current.metrics(), v1::METRIC_KIND_COMPILE_TIME, &v1::Metric::kind) > 0;
  account.is_undirected =
      !was_built && !current.metrics().empty() && std::ranges::none_of(current.metrics(), Gates);
  if (account.terms_changed || account.outputs_changed) WithholdPraise(result);
  if (grounds.pairing.paired) NoteFewRounds(current, result);
}

// The two sides of a pair share the memory, so the baseline may have lacked it only because of the
// change. As `added` or `fixed`, the case would pass every gate.
void DoubtStarvedBaseline(const v1::CaseResult& baseline, const v1::CaseResult& current,
                          CaseJudgement& result) {
  v1::CaseDiff& diff = result.diff;
  CompareArgs(baseline, current, diff);
  result.account.terms_changed = !diff.terms().empty();
  if (current.status() != v1::CASE_STATUS_OK) return;
  diff.set_verdict(v1::VERDICT_INCONCLUSIVE);
  Warn(diff, Warning::KIND_CONDITIONS,
       "The baseline was killed or ran out of memory beside this side, so nothing was compared. "
       "Run each side alone, and diff the two runs.");
}

// The same code at the same task takes the same time, so the case counts as compared.
void JudgeIdentical(CaseJudgement& result) {
  v1::CaseDiff& diff = result.diff;
  diff.set_identical(true);
  diff.set_verdict(v1::VERDICT_UNCHANGED);
  diff.clear_message();
  v1::MetricDiff& time = *diff.add_metrics();
  time.set_name("time");
  time.set_unit("s");
  time.set_better(v1::BETTER_LOWER);
  time.set_kind(v1::METRIC_KIND_TIME);
  time.set_gates(true);
  time.set_verdict(v1::VERDICT_UNCHANGED);
  time.set_evidence(v1::EVIDENCE_EXACT);
  result.account = {v1::VERDICT_UNCHANGED, v1::CASE_STATUS_OK, v1::CASE_STATUS_OK};
}

}  // namespace

CaseJudgement JudgeCase(const v1::CaseResult* baseline, const v1::CaseResult* current,
                        const CaseGrounds& grounds) {
  CaseJudgement result;
  v1::CaseDiff& diff = result.diff;
  const v1::CaseResult& either = current != nullptr ? *current : *baseline;
  diff.set_name(either.name());
  diff.set_kernel(either.kernel());
  diff.set_variant(either.variant());
  if (baseline != nullptr) diff.set_baseline_status(baseline->status());
  if (current != nullptr) {
    diff.set_current_status(current->status());
    diff.set_message(current->message());
    diff.set_best(current->best());
    diff.set_best_of_variant(current->best_of_variant());
    *diff.mutable_warnings() = current->warnings();
  }
  if (baseline != nullptr && current != nullptr) {
    CompareInstructions(*baseline, *current, diff);
    if (grounds.pairing.paired && baseline->identical() && current->identical()) {
      JudgeIdentical(result);
      return result;
    }
  }
  const std::optional<v1::Verdict> verdict = VerdictOfStatuses(baseline, current);
  if (verdict) diff.set_verdict(*verdict);
  if (!verdict) {
    JudgeBothOk(*baseline, *current, grounds, result);
  } else if (verdict == v1::VERDICT_ADDED || verdict == v1::VERDICT_REMOVED ||
             either.status() == v1::CASE_STATUS_OK) {
    for (const v1::Metric& metric : either.metrics()) {
      *diff.add_metrics() =
          (current != nullptr ? Judge(nullptr, &metric, {}) : Judge(&metric, nullptr, {})).diff;
    }
  }
  if (grounds.pairing.paired && baseline != nullptr && current != nullptr &&
      baseline->lacked_memory())
    DoubtStarvedBaseline(*baseline, *current, result);
  if (diff.message().empty() && baseline != nullptr && !baseline->message().empty()) {
    diff.set_message("Baseline: " + baseline->message());
  }
  Account& account = result.account;
  account.verdict = diff.verdict();
  account.baseline = diff.baseline_status();
  account.current = diff.current_status();
  account.lacks_compiler =
      current != nullptr &&
      (Has(*current, Warning::KIND_NO_COMPILER) ||
       (verdict && baseline != nullptr && Has(*baseline, Warning::KIND_NO_COMPILER)));
  return result;
}

int Rank(v1::Verdict verdict) {
  static constexpr std::array kWorstFirst = {
      v1::VERDICT_BROKEN,  v1::VERDICT_REGRESSED, v1::VERDICT_FAILING,   v1::VERDICT_INCONCLUSIVE,
      v1::VERDICT_CHANGED, v1::VERDICT_REMOVED,   v1::VERDICT_UNCHANGED, v1::VERDICT_IMPROVED,
      v1::VERDICT_FIXED,   v1::VERDICT_ADDED,     v1::VERDICT_SKIPPED};
  return static_cast<int>(std::ranges::find(kWorstFirst, verdict) - kWorstFirst.begin());
}

}  // namespace gpubench::analysis
