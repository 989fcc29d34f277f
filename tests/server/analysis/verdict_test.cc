// Expected numbers are from SciPy 1.17; the comment above each names the call.
#include "server/analysis/verdict.h"

#include "server/analysis/confirmation.h"
#include "server/analysis/stopping.h"
#include "tests/server/analysis/metrics.h"

namespace gpubench::analysis {
namespace {

const Series kA = {10.1, 10.4, 9.9, 10.3, 10.0, 10.2, 10.6, 9.8, 10.1, 10.25};
const Series kB = {10.5, 10.7, 10.1, 10.9, 10.2, 10.6, 10.8, 10.3, 10.2, 10.7};
const Series kHistoryWithAStep = {100, 101, 99.5,  100.4, 99.2,  100.9,
                                  120, 121, 119.1, 120.6, 119.5, 120.2};
constexpr double kDigits = 1e-9;

v1::MetricDiff DiffOf(const v1::Metric& baseline, const v1::Metric& current,
                      const Grounds& grounds = {}) {
  return Judge(&baseline, &current, grounds).diff;
}

v1::Verdict Paired(const v1::Metric& baseline, const v1::Metric& current) {
  return DiffOf(baseline, current, {.paired = true}).verdict();
}

// Rounds that are `change` from 1, and `scatter` above and below that in turn.
v1::Metric Scattered(double change, double scatter, int rounds = 10) {
  Series values(rounds);
  for (int i = 0; i < rounds; ++i) values[i] = 1 + change + (i % 2 == 0 ? scatter : -scatter);
  return Time(values);
}

v1::Metric Signal(double value, const std::string& more) {
  auto metric = Parse<v1::Metric>("name: 'bytes' kind: METRIC_KIND_SIGNAL " + more);
  metric.set_value(value);
  return metric;
}

TEST(Statistics, AgreeWithSciPy) {
  EXPECT_DOUBLE_EQ(Median(kA), 10.15);
  // median_abs_deviation(a, scale="normal")
  EXPECT_NEAR(ScaledMad(kA), 0.2223903327758408, kDigits);
  // t.isf(alpha / 2, df)
  EXPECT_NEAR((Uncertainty{1, 9}.HalfWidth(0.05)), 2.2621571627982053, kDigits);
  EXPECT_NEAR((Uncertainty{1, 9}.HalfWidth(0.0005 / 20)), 7.878832460096893, kDigits);
  EXPECT_NEAR((Uncertainty{1, 6.5}.HalfWidth(0.01)), 3.593123995983955, kDigits);
}

TEST(Rounds, AreSummarizedByTheirGeometricMean) {
  // gmean(a), and exp(ttest_1samp(log(a), 0).confidence_interval())
  const v1::Metric metric = Time(kA);
  EXPECT_NEAR(metric.value(), 10.162497421918223, kDigits);
  EXPECT_NEAR(metric.interval().low(), 9.993969580223565, kDigits);
  EXPECT_NEAR(metric.interval().high(), 10.333867140726701, kDigits);
  EXPECT_DOUBLE_EQ(Time({-1, 0, 4}).value(), 1);
  EXPECT_FALSE(Time({3}).has_interval());
}

TEST(Rounds, CapAnOutlierButNotTheTimersSteps) {
  const RoundValue steps = ValueOfRound(Series{5, 5, 5, 6, 7}, 1);
  EXPECT_DOUBLE_EQ(steps.mean, 5.6);
  EXPECT_EQ(steps.capped, 0);
  const RoundValue outlier = ValueOfRound(Series{5, 5, 5, 5, 500}, 1);
  EXPECT_NEAR(outlier.mean, 5.4, 0.001);
  EXPECT_EQ(outlier.capped, 1);
}

TEST(Evidence, PairedIsTOnTheRoundsLogRatios) {
  // expm1(ttest_rel(log(b), log(a)).confidence_interval())
  const v1::MetricDiff diff = DiffOf(Time(kA), Time(kB), {.paired = true});
  EXPECT_EQ(diff.evidence(), v1::EVIDENCE_PAIRED);
  EXPECT_NEAR(diff.change(), 0.03287256778597336, kDigits);
  EXPECT_NEAR(diff.interval().low(), 0.02164143972258572, kDigits);
  EXPECT_NEAR(diff.interval().high(), 0.04422716209952781, kDigits);
}

TEST(Evidence, SamplesAreWelchsT) {
  // expm1(ttest_ind(log(b[:6]), log(a), equal_var=False).confidence_interval())
  const v1::MetricDiff diff = DiffOf(Time(kA), Time({kB.begin(), kB.begin() + 6}));
  EXPECT_EQ(diff.evidence(), v1::EVIDENCE_SAMPLES);
  EXPECT_NEAR(diff.interval().low(), 0.0007399082341510165, kDigits);
  EXPECT_NEAR(diff.interval().high(), 0.0659910189349769, kDigits);
}

TEST(Evidence, HistoryDoesNotTakeAStepForNoise) {
  // t.isf(0.025, 10 * 2 / 3) times the RMS of the ten log differences that are not the step
  const v1::MetricDiff diff = DiffOf(Time({120}), Time({130}), {.history = kHistoryWithAStep});
  EXPECT_EQ(diff.evidence(), v1::EVIDENCE_HISTORY);
  EXPECT_NEAR(diff.interval().low(), 0.052810329240354704, kDigits);
  EXPECT_NEAR(diff.interval().high(), 0.1147412582453659, kDigits);
  EXPECT_EQ(diff.verdict(), v1::VERDICT_REGRESSED);
}

TEST(Evidence, NineRunsAreNoHistory) {
  const Grounds grounds{.history = Values(kHistoryWithAStep).first(9)};
  EXPECT_EQ(DiffOf(Time({120}), Time({130}), grounds).evidence(), v1::EVIDENCE_THRESHOLD);
}

TEST(Verdict, NeedsBothAProvenChangeAndOneBeyondTheThreshold) {
  const v1::Metric baseline = Scattered(0, 0);
  EXPECT_EQ(Paired(baseline, Scattered(0.02, 0.001)), v1::VERDICT_REGRESSED);
  EXPECT_EQ(Paired(baseline, Scattered(-0.02, 0.001)), v1::VERDICT_IMPROVED);
  EXPECT_EQ(Paired(baseline, Scattered(0.005, 0.001)), v1::VERDICT_UNCHANGED);
  EXPECT_EQ(Paired(baseline, Scattered(0.02, 0.02)), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(Paired(baseline, Scattered(0, 0.02)), v1::VERDICT_INCONCLUSIVE);
}

TEST(Verdict, AsksMoreOfEachOfManyComparisons) {
  // t is 6.7: beyond the 5.3 of one comparison, and short of the 7.9 of twenty.
  const v1::Metric baseline = Scattered(0, 0);
  const v1::Metric current = Scattered(0.02, 0.009);
  EXPECT_EQ(Paired(baseline, current), v1::VERDICT_REGRESSED);
  EXPECT_EQ(DiffOf(baseline, current, {.paired = true, .comparisons = 20}).verdict(),
            v1::VERDICT_INCONCLUSIVE);
}

TEST(Verdict, IgnoresAChangeWithinTheTimersFloor) {
  v1::Metric current = SteadyTime(2.08e-6);
  EXPECT_EQ(Paired(SteadyTime(2e-6), current), v1::VERDICT_REGRESSED);
  current.set_floor(100e-9);
  EXPECT_EQ(Paired(SteadyTime(2e-6), current), v1::VERDICT_UNCHANGED);
}

TEST(Verdict, OfStoredRunsAllowsForDriftUnlessTheUserSetsAThreshold) {
  for (const auto& time : {SteadyTime, +[](double value) { return Time({value}); }}) {
    EXPECT_EQ(DiffOf(time(1), time(1.04)).verdict(), v1::VERDICT_UNCHANGED);
    EXPECT_EQ(DiffOf(time(1), time(1.2)).verdict(), v1::VERDICT_INCONCLUSIVE);
    EXPECT_EQ(DiffOf(time(1), time(1.3)).verdict(), v1::VERDICT_REGRESSED);
    EXPECT_EQ(DiffOf(time(1), time(1.2), {.threshold = 0.1}).verdict(), v1::VERDICT_REGRESSED);
  }
}

TEST(Verdict, OfAnExactSignalFollowsItsDirection) {
  const auto verdict = [](const std::string& better, double now) {
    const std::string more = "exact: true better: BETTER_" + better;
    return DiffOf(Signal(1e9, more), Signal(now, more), {.threshold = 0.5}).verdict();
  };
  EXPECT_EQ(verdict("LOWER", 1e9), v1::VERDICT_UNCHANGED);
  EXPECT_EQ(verdict("LOWER", 1e9 + 1), v1::VERDICT_REGRESSED);
  EXPECT_EQ(verdict("HIGHER", 1e9 + 1), v1::VERDICT_IMPROVED);
  EXPECT_EQ(verdict("NONE", 1e9 + 1), v1::VERDICT_CHANGED);
}

TEST(Verdict, AZeroBaselineHasADeltaAndNoPercentage) {
  const std::string more = "exact: true better: BETTER_LOWER";
  const v1::MetricDiff diff = DiffOf(Signal(0, more), Signal(8, more));
  EXPECT_EQ(diff.delta(), 8);
  EXPECT_FALSE(diff.has_change());
  EXPECT_EQ(diff.verdict(), v1::VERDICT_REGRESSED);
}

TEST(Verdict, CompileTimeMustDoubleAndGrowByASecond) {
  EXPECT_TRUE(CompileTimeRegressed(1, 2.1));
  EXPECT_FALSE(CompileTimeRegressed(0.2, 1.1));
  EXPECT_FALSE(CompileTimeRegressed(10, 19));
}

TEST(Stopping, TakesTenRoundsAndThenStopsWhenPreciseOrOutOfBudget) {
  const Budget budget{Seconds(1)};
  EXPECT_EQ(ShouldStop(Scattered(0, 0, 9), Seconds(5), budget), std::nullopt);
  EXPECT_EQ(ShouldStop(Scattered(0, 0.001), {}, budget), v1::STOP_REASON_PRECISE);
  EXPECT_EQ(ShouldStop(Scattered(0, 0.05), {}, budget), std::nullopt);
  EXPECT_EQ(ShouldStop(Scattered(0, 0.05), Seconds(1), budget), v1::STOP_REASON_BUDGET);
  EXPECT_EQ(ShouldStop(Scattered(0, 0.05), {}, {Seconds(1), 0.1}), v1::STOP_REASON_PRECISE);
}

TEST(Stopping, GoesPastTheBudgetOnlyForAnUnprovenChange) {
  const auto stop = [](double change, int rounds) {
    return ShouldStop(Scattered(0, 0, rounds), Scattered(change, 0.1, rounds), {.paired = true},
                      Seconds(2), {Seconds(1)});
  };
  EXPECT_EQ(stop(0.005, 40), v1::STOP_REASON_BUDGET);
  EXPECT_EQ(stop(0.03, 40), std::nullopt);
  EXPECT_EQ(stop(0.03, kMaxRounds), v1::STOP_REASON_BUDGET);
}

TEST(Repeats, MustShowALargeChangeAgainAndBeyondTheThreshold) {
  const auto agree = [](double first, double threshold, const Series& again) {
    const Grounds grounds{.paired = true, .threshold = threshold};
    return RoundsAgreeWith(DiffOf(Scattered(0, 0), Scattered(first, 0.001), grounds),
                           Time({1, 1, 1}), Time(again));
  };
  EXPECT_TRUE(agree(0.4, 0.01, {1.15, 1.4, 1.4}));
  EXPECT_FALSE(agree(0.4, 0.2, {1.15, 1.4, 1.4}));
  EXPECT_FALSE(agree(0.4, 0.01, {1.12, 1.12, 1.4}));
  EXPECT_TRUE(agree(-0.5, 0.01, {0.5, 0.5, 0.8}));
  EXPECT_FALSE(agree(-0.5, 0.01, {0.5, 0.5, 1}));
  EXPECT_TRUE(agree(0, 0.03, {0.9, 1.02, 1.1}));
  EXPECT_FALSE(agree(0, 0.03, {1, 1.1, 1.1}));
}

TEST(Stopping, AChangeIsPromisingOnlyWellBeyondItsThreshold) {
  const auto is_promising = [](double change) {
    return IsPromising(DiffOf(Scattered(0, 0, 12), Scattered(change, 0.04, 12), {.paired = true}));
  };
  EXPECT_FALSE(is_promising(0.015));
  EXPECT_TRUE(is_promising(0.03));
  EXPECT_TRUE(is_promising(-0.03));
}

TEST(Stopping, ConfirmsAChangeInAsFewProcessesAsDecideIt) {
  const auto stop = [](double change, double scatter, int rounds, double spent) {
    return ShouldStopConfirming(Scattered(0, 0, rounds), Scattered(change, scatter, rounds),
                                {.paired = true}, Seconds(spent), {Seconds(1)});
  };
  EXPECT_EQ(stop(0.5, 0.001, 2, 100), std::nullopt);
  EXPECT_EQ(stop(0.5, 0.001, 4, 100), v1::STOP_REASON_PRECISE);
  EXPECT_EQ(stop(0.005, 0.02, 4, 0), v1::STOP_REASON_BUDGET);
  EXPECT_EQ(stop(0.005, 0.1, 4, 0), std::nullopt);
  EXPECT_EQ(stop(0.03, 0.1, 10, 100), std::nullopt);
  EXPECT_EQ(stop(0.03, 0.1, 12, 100), v1::STOP_REASON_BUDGET);
  EXPECT_EQ(stop(0.03, 0.1, 12, 20), std::nullopt);
}

}  // namespace
}  // namespace gpubench::analysis
