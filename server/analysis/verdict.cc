#include "server/analysis/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "server/analysis/rounds.h"

namespace gpubench::analysis {
namespace {

// The chances of any false verdict in a whole diff. The paired one is lower because sampling looks
// at the interval after every round, and stops when it likes what it sees.
constexpr double kPairedAlpha = 0.0005;
constexpr double kStoredAlpha = 0.01;

// How far the measured difference may be from the true one.
struct Noise {
  v1::Evidence evidence = v1::EVIDENCE_THRESHOLD;
  // Of the log ratio if `relative`, and otherwise of the difference.
  std::optional<Uncertainty> uncertainty;
  bool relative = false;
};

Noise NoiseOf(const v1::Metric& baseline, const v1::Metric& current, const Grounds& grounds) {
  if (baseline.exact() && current.exact()) return {v1::EVIDENCE_EXACT};
  const bool has_history = !grounds.paired && grounds.history.size() >= kMinHistory;
  Noise noise{.relative = baseline.value() > 0 && current.value() > 0 &&
                          AllPositive(RoundsOf(baseline)) && AllPositive(RoundsOf(current)) &&
                          (!has_history || AllPositive(grounds.history))};
  const std::vector<double> before = LogsIf(noise.relative, RoundsOf(baseline));
  std::vector<double> after = LogsIf(noise.relative, RoundsOf(current));
  if (grounds.paired && before.size() > 1 && before.size() == after.size()) {
    std::ranges::transform(after, before, after.begin(), std::minus());
    return {v1::EVIDENCE_PAIRED, OfMean(after), noise.relative};
  }
  const std::optional<Uncertainty> of_baseline = UncertaintyOf(baseline, noise.relative);
  const std::optional<Uncertainty> of_current = UncertaintyOf(current, noise.relative);
  if (of_baseline || of_current) {
    noise.evidence = v1::EVIDENCE_SAMPLES;
    // A side with one number is taken to be as noisy as the other, whose noise still tells.
    const Uncertainty either = of_baseline ? *of_baseline : *of_current;
    noise.uncertainty =
        OfSum(std::array{of_baseline.value_or(either), of_current.value_or(either)});
  }
  if (has_history) {
    Uncertainty drift = OfSeriesValue(LogsIf(noise.relative, grounds.history));
    drift.standard_error *= std::numbers::sqrt2;
    noise.evidence = v1::EVIDENCE_HISTORY;
    // A quiet past does not make an unusually noisy run precise.
    if (!noise.uncertainty || drift.standard_error > noise.uncertainty->standard_error) {
      noise.uncertainty = drift;
    }
  }
  return noise;
}

// The interval of current - baseline that misses the truth with probability `alpha`.
std::array<double, 2> DeltaInterval(const v1::MetricDiff& diff, const Noise& noise, double alpha) {
  const double half = noise.uncertainty ? noise.uncertainty->HalfWidth(alpha) : 0;
  if (!noise.relative) return {diff.delta() - half, diff.delta() + half};
  return {diff.current() * std::exp(-half) - diff.baseline(),
          diff.current() * std::exp(half) - diff.baseline()};
}

std::optional<double> ChosenThreshold(const v1::Metric& metric, const Grounds& grounds,
                                      bool exact) {
  const auto own = metric.has_threshold() ? std::optional(metric.threshold()) : std::nullopt;
  if (exact || (metric.kind() == v1::METRIC_KIND_SIGNAL && own)) return own;
  return grounds.threshold ? grounds.threshold : own;
}

// A signal's floor follows from a tolerance, which the change may have loosened. A time's follows
// from a timer, and the coarser one limits the comparison.
double FloorOf(const v1::Metric& baseline, const v1::Metric& current) {
  return current.kind() == v1::METRIC_KIND_SIGNAL ? std::min(baseline.floor(), current.floor())
                                                  : std::max(baseline.floor(), current.floor());
}

void Decide(const v1::Metric& baseline, const v1::Metric& current, const Grounds& grounds,
            Judgement& judgement) {
  v1::MetricDiff& diff = judgement.diff;
  const Noise noise = NoiseOf(baseline, current, grounds);
  const bool exact = noise.evidence == v1::EVIDENCE_EXACT;
  const bool paired = noise.evidence == v1::EVIDENCE_PAIRED;
  // Of the two sides' thresholds the stricter applies, so that a change cannot excuse itself.
  const auto stricter = [&](double by_default) {
    return std::min(ChosenThreshold(baseline, grounds, exact).value_or(by_default),
                    ChosenThreshold(current, grounds, exact).value_or(by_default));
  };
  const double threshold = stricter(exact ? 0 : paired ? kPairedThreshold : kStoredThreshold);
  const double scale = std::abs(diff.baseline());
  const double margin = std::max(threshold * scale, FloorOf(baseline, current));
  diff.set_evidence(noise.evidence);
  diff.set_threshold(scale > 0 ? margin / scale : threshold);
  if (noise.relative) judgement.log_ratio = noise.uncertainty;

  const auto [low, high] = DeltaInterval(diff, noise, 0.05);
  if (noise.uncertainty && scale > 0) {
    diff.mutable_interval()->set_low(low / scale);
    diff.mutable_interval()->set_high(high / scale);
  }
  diff.set_verdict(low >= -margin && high <= margin ? v1::VERDICT_UNCHANGED
                                                    : v1::VERDICT_INCONCLUSIVE);
  if (std::abs(diff.delta()) <= margin) return;

  const double alpha =
      (paired ? kPairedAlpha : kStoredAlpha) / static_cast<double>(grounds.comparisons);
  const auto [sure_low, sure_high] = DeltaInterval(diff, noise, alpha);
  if (sure_low <= 0 && sure_high >= 0) return;
  const bool blind_to_drift =
      noise.evidence == v1::EVIDENCE_SAMPLES || noise.evidence == v1::EVIDENCE_THRESHOLD;
  judgement.could_be_drift =
      blind_to_drift && std::abs(diff.delta()) < stricter(kDriftAllowance) * scale;
  if (!judgement.could_be_drift) diff.set_verdict(VerdictOfMove(diff.better(), diff.delta()));
}

void DecideCompileTime(v1::MetricDiff& diff) {
  diff.set_evidence(v1::EVIDENCE_THRESHOLD);
  diff.set_threshold(1);
  diff.set_verdict(v1::VERDICT_UNCHANGED);
  if (CompileTimeRegressed(diff.baseline(), diff.current()))
    diff.set_verdict(v1::VERDICT_REGRESSED);
  if (CompileTimeRegressed(diff.current(), diff.baseline())) diff.set_verdict(v1::VERDICT_IMPROVED);
}

Judgement JudgeAsGiven(const v1::Metric* baseline, const v1::Metric* current,
                       const Grounds& grounds) {
  Judgement judgement;
  v1::MetricDiff& diff = judgement.diff;
  const v1::Metric& either = current != nullptr ? *current : *baseline;
  diff.set_name(either.name());
  diff.set_unit(either.unit());
  diff.set_better(either.better());
  diff.set_kind(either.kind());
  if (baseline != nullptr) diff.set_baseline(baseline->value());
  if (current != nullptr) diff.set_current(current->value());
  if (baseline == nullptr || current == nullptr) {
    diff.set_verdict(current != nullptr ? v1::VERDICT_ADDED : v1::VERDICT_REMOVED);
    return judgement;
  }
  diff.set_gates(Gates(either));
  diff.set_delta(diff.current() - diff.baseline());
  if (diff.baseline() != 0) diff.set_change(diff.delta() / std::abs(diff.baseline()));
  if (either.kind() == v1::METRIC_KIND_COMPILE_TIME) {
    DecideCompileTime(diff);
    // A Python case's first call says more about a cache than about the code, and a shared
    // compilation's time depends on who shares it.
    if (!Gates(*baseline) || !Gates(*current) || baseline->shared_by() != current->shared_by()) {
      diff.set_gates(false);
      if (diff.verdict() != v1::VERDICT_UNCHANGED) diff.set_verdict(v1::VERDICT_INCONCLUSIVE);
    }
  } else {
    Decide(*baseline, *current, grounds, judgement);
  }
  return judgement;
}

v1::Metric Uncapped(v1::Metric time) {
  const std::vector<double> rounds(time.uncapped_rounds().begin(), time.uncapped_rounds().end());
  Summarize(rounds, time);
  return time;
}

// Capping removes the machine's disturbances, but also launches that the code itself makes slow
// now and then. Only the second kind keeps to one side, round after round.
void WeighTail(const Judgement& uncapped, Judgement& judgement) {
  const v1::MetricDiff& tail = uncapped.diff;
  const v1::Verdict capped = judgement.diff.verdict();
  const bool proven =
      tail.verdict() == v1::VERDICT_REGRESSED || tail.verdict() == v1::VERDICT_IMPROVED;
  const bool suspected = tail.verdict() == v1::VERDICT_INCONCLUSIVE &&
                         tail.interval().low() > tail.threshold() &&
                         capped != v1::VERDICT_REGRESSED;
  if (tail.verdict() == capped || !(proven || suspected)) return;
  const Judgement::Tail changes{judgement.diff.change(), tail.change()};
  if (proven && tail.evidence() == v1::EVIDENCE_PAIRED) {
    judgement = uncapped;
  } else if (capped != v1::VERDICT_REGRESSED) {
    // Two stored runs may have been disturbed unequally.
    judgement.diff.set_verdict(v1::VERDICT_INCONCLUSIVE);
  }
  judgement.tail = changes;
}

}  // namespace

bool Gates(const v1::Metric& metric) {
  return metric.better() != v1::BETTER_NONE && metric.kind() != v1::METRIC_KIND_DERIVED &&
         metric.kind() != v1::METRIC_KIND_RESOURCE && metric.kind() != v1::METRIC_KIND_KERNEL_TIME;
}

bool CompileTimeRegressed(double before, double now) {
  return now > 2 * before && now > before + 1;
}

v1::Verdict VerdictOfMove(v1::Better better, double delta) {
  if (better == v1::BETTER_NONE) return v1::VERDICT_CHANGED;
  return (delta > 0) == (better == v1::BETTER_HIGHER) ? v1::VERDICT_IMPROVED
                                                      : v1::VERDICT_REGRESSED;
}

Judgement Judge(const v1::Metric* baseline, const v1::Metric* current, const Grounds& grounds) {
  Judgement judgement = JudgeAsGiven(baseline, current, grounds);
  if (baseline != nullptr && current != nullptr && baseline->uncapped_rounds_size() > 1 &&
      current->uncapped_rounds_size() > 1) {
    const v1::Metric before = Uncapped(*baseline);
    const v1::Metric now = Uncapped(*current);
    // Both sides must count their slow launches alike.
    if (baseline->counts_tail() || current->counts_tail())
      return JudgeAsGiven(&before, &now, grounds);
    WeighTail(JudgeAsGiven(&before, &now, grounds), judgement);
  }
  return judgement;
}

}  // namespace gpubench::analysis
