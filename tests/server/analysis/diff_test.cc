#include "tests/server/analysis/diff_of.h"
#include "tests/server/analysis/metrics.h"

namespace gpubench::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

v1::CaseDiff PairedCase(const v1::CaseResult& baseline, const v1::CaseResult& current) {
  return DiffOf({&baseline, 1}, {&current, 1}, {.paired = true}).cases(0);
}

TEST(Diff, GivesEveryCaseAVerdictWorstFirst) {
  const Cases baseline = {Timed("same", 1),      Timed("slower", 1),    Timed("slowest", 1),
                          Timed("faster", 1),    Timed("gone", 1),      Timed("breaks", 1),
                          Ended("m", "CRASHED"), Ended("f", "CRASHED"), Timed("off", 1)};
  const Cases current = {Timed("same", 1),        Timed("slower", 1.1),
                         Timed("slowest", 2),     Timed("faster", 0.5),
                         Timed("new", 1),         Ended("breaks", "WRONG_RESULT"),
                         Timed("m", 1),           Ended("f", "TIMED_OUT"),
                         Ended("off", "SKIPPED"), Ended("born", "COMPILE_ERROR")};
  const v1::DiffRunsResponse diff = DiffOf(baseline, current, {.paired = true});
  EXPECT_THAT(Verdicts(diff),
              ElementsAre("breaks broken", "born broken", "slowest regressed", "slower regressed",
                          "f failing", "gone removed", "same unchanged", "faster improved",
                          "m fixed", "new added", "off skipped"));
  EXPECT_THAT(diff.summary().gate().reasons(), ElementsAre("2 cases broken", "2 cases regressed"));
  EXPECT_NEAR(diff.summary().time_change(), std::pow(1.1, 0.25) - 1, 1e-9);
}

TEST(Diff, FreshValuesOnOneStoredSideExplainASmallSlowdownButNoLargeOne) {
  const auto verdict = [](double time) {
    const Cases current = {With(Timed("a", time), "warnings { kind: KIND_FRESH_VALUES }")};
    return Verdicts(DiffOf(Cases{Timed("a", 1)}, current, {})).at(0);
  };
  EXPECT_EQ(verdict(1.5), "a inconclusive");
  EXPECT_EQ(verdict(3), "a regressed");
  EXPECT_EQ(verdict(0.5), "a improved");
}

TEST(Diff, NoGatePassesWhereEitherSideLackedACompiler) {
  const Cases whole = {Timed("a", 1), Timed("b", 1)};
  const Cases lacking = {Timed("a", 1),
                         With(Ended("b", "SKIPPED"), "warnings { kind: KIND_NO_COMPILER }")};
  for (const v1::DiffRunsResponse& diff : {DiffOf(whole, lacking, {}), DiffOf(lacking, whole, {})})
    EXPECT_THAT(diff.summary().gate().reasons(), ElementsAre(HasSubstr("lacks a compiler")));
}

TEST(Diff, GatesStrictlyOnInconclusiveAndRemovedCases) {
  const Cases baseline = {Timed("a", 1), Timed("b", 1)};
  const Cases current = {Timed("a", 1.1)};
  const v1::DiffSummary lenient = DiffOf(baseline, current, {}).summary();
  EXPECT_TRUE(lenient.gate().passed());
  EXPECT_THAT(lenient.notices(), Contains(HasSubstr("--remeasure")));
  EXPECT_THAT(DiffOf(baseline, current, {.rules = {.removed = true, .inconclusive = true}})
                  .summary()
                  .gate()
                  .reasons(),
              ElementsAre("1 case inconclusive", "1 case removed"));
}

TEST(Diff, FailsTheGateWithNothingInCommonButPassesAnEmptyShard) {
  const Cases a = {Timed("a", 1)};
  const Cases b = {Timed("b", 1)};
  EXPECT_FALSE(DiffOf(a, b, {}).summary().gate().passed());
  EXPECT_TRUE(DiffOf({}, b, {.baseline_missing = true}).summary().gate().passed());
  EXPECT_TRUE(
      DiffOf(a, {}, {.rules = {.removed = true, .inconclusive = true}}).summary().gate().passed());
}

TEST(Diff, ASkippedCaseIsNothingInCommon) {
  const v1::CaseResult off = Ended("off", "SKIPPED");
  EXPECT_FALSE(
      DiffOf(Cases{off, Timed("a", 1)}, Cases{off, Timed("b", 1)}, {}).summary().gate().passed());
  const v1::DiffSummary all_off = DiffOf(Cases{off}, Cases{off}, {}).summary();
  EXPECT_THAT(all_off.gate().reasons(), ElementsAre(HasSubstr("nothing was compared")));
  EXPECT_THAT(all_off.notices(), ElementsAre(HasSubstr("no time or signal was compared")));
}

TEST(Diff, CountsNeitherWhatDerivesFromTimeNorResources) {
  const auto with = [](int value) {
    return With(Timed("a", 1), fmt::format(R"(
        metrics {{ name: 'speedup' value: {0} kind: METRIC_KIND_DERIVED better: BETTER_LOWER }}
        metrics {{ name: 'spills' value: {0} kind: METRIC_KIND_RESOURCE better: BETTER_LOWER
                   exact: true }})",
                                           value));
  };
  const v1::CaseDiff diff = PairedCase(with(1), with(9));
  EXPECT_EQ(diff.verdict(), v1::VERDICT_UNCHANGED);
  EXPECT_EQ(diff.metrics(2).delta(), 8);
}

TEST(Diff, ASlowerBuildRegressesButAQuickerOneImprovesNothing) {
  const auto built_in = [](int seconds) {
    return With(Timed("a", 1), fmt::format("metrics {{ name: 'compile_time' value: {} "
                                           "kind: METRIC_KIND_COMPILE_TIME better: BETTER_LOWER }}",
                                           seconds));
  };
  EXPECT_EQ(PairedCase(built_in(1), built_in(20)).verdict(), v1::VERDICT_REGRESSED);
  EXPECT_EQ(PairedCase(built_in(20), built_in(1)).verdict(), v1::VERDICT_UNCHANGED);
}

TEST(Diff, DoesNotCompareTimesOfDifferentTimersOrThrottledClocks) {
  EXPECT_EQ(PairedCase(Timed("a", 2), With(Timed("a", 1), "timer: TIMER_KERNEL")).verdict(),
            v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(PairedCase(With(Timed("a", 1), "timer: TIMER_DEVICE"),
                       With(Timed("a", 2), "timer: TIMER_WALL"))
                .verdict(),
            v1::VERDICT_INCONCLUSIVE);
  const v1::CaseResult cool = With(Timed("a", 1), "conditions { clock_hz: 1.9e9 }");
  const v1::CaseResult slow = With(Timed("a", 1.1), "conditions { clock_hz: 1.7e9 }");
  EXPECT_EQ(PairedCase(cool, slow).verdict(), v1::VERDICT_REGRESSED);
  const v1::CaseDiff hot =
      PairedCase(cool, With(slow, "conditions { throttle_reasons: 'thermal' }"));
  EXPECT_EQ(hot.verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_THAT(hot.warnings(0).message(), HasSubstr("1900 MHz but this at 1700 MHz"));
}

TEST(Diff, WarnsWhenCappingHidesASlowTail) {
  const v1::CaseDiff diff = PairedCase(Timed("a", 1), With(Timed("a", 1), "capped_share: 0.2"));
  ASSERT_EQ(diff.warnings_size(), 1);
  EXPECT_EQ(diff.warnings(0).kind(), v1::Warning::KIND_OUTLIERS);
}

TEST(Diff, SaysWhichConditionsDiffer) {
  const Cases before = {With(Timed("a", 1), "conditions { compiler: 'nvrtc 13.0' }")};
  const Cases now = {With(Timed("a", 1), "conditions { compiler: 'nvrtc 13.1' }")};
  EXPECT_THAT(DiffOf(before, now, {}).summary().notices(),
              ElementsAre("The compiler differs: nvrtc 13.0 in the baseline, nvrtc 13.1 now."));
}

TEST(Diff, ASignalThatLostItsValueIsNotUnchanged) {
  const v1::CaseResult baseline = With(
      Timed("a", 1), "metrics { name: 'error' kind: METRIC_KIND_SIGNAL better: BETTER_LOWER }");
  EXPECT_EQ(PairedCase(baseline, Timed("a", 1)).verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(PairedCase(baseline, With(Timed("a", 1), "warnings { kind: KIND_SIGNAL }")).verdict(),
            v1::VERDICT_REGRESSED);
}

TEST(Diff, ASignalOfOtherInputsProvesNothing) {
  const auto with = [](int value) {
    return Cases{With(Timed("a", 1), fmt::format("metrics {{ name: 'n' value: {} exact: true "
                                                 "kind: METRIC_KIND_SIGNAL better: BETTER_LOWER }}",
                                                 value))};
  };
  EXPECT_THAT(Verdicts(DiffOf(with(1), with(2), {})), ElementsAre("a regressed"));
  EXPECT_THAT(Verdicts(DiffOf(with(1), with(2), {.same_inputs = false})),
              ElementsAre("a inconclusive"));
}

// Its capped rounds take 1, and its uncapped ones `mean`.
v1::CaseResult WithTail(double mean) {
  v1::Metric time = SteadyTime(1);
  *time.mutable_uncapped_rounds() = SteadyTime(mean).rounds();
  return OkCase("a", {time});
}

TEST(Diff, ASlowTailOnOneSideCounts) {
  const v1::CaseDiff slower = PairedCase(WithTail(1), WithTail(4));
  EXPECT_EQ(slower.verdict(), v1::VERDICT_REGRESSED);
  EXPECT_NEAR(slower.metrics(0).change(), 3, 1e-9);
  EXPECT_THAT(slower.warnings().at(0).message(), HasSubstr("+300.0% with them, and by +0.0%"));
  EXPECT_EQ(PairedCase(WithTail(4), WithTail(1)).verdict(), v1::VERDICT_IMPROVED);
  EXPECT_EQ(PairedCase(WithTail(4), WithTail(4)).verdict(), v1::VERDICT_UNCHANGED);
  EXPECT_THAT(Verdicts(DiffOf(Cases{WithTail(1)}, Cases{WithTail(4)}, {})),
              ElementsAre("a inconclusive"));
}

TEST(Diff, ACaseThatLostItsCheckIsNotCalledImproved) {
  const v1::CaseResult checked = With(Timed("a", 1), "reference: 'naive'");
  EXPECT_EQ(PairedCase(checked, Timed("a", 0.5)).verdict(), v1::VERDICT_INCONCLUSIVE);
  EXPECT_EQ(PairedCase(checked, Timed("a", 2)).verdict(), v1::VERDICT_REGRESSED);
  EXPECT_EQ(PairedCase(Timed("a", 2), checked).verdict(), v1::VERDICT_IMPROVED);
}

TEST(Diff, SaysWhenACaseHasStoppedRunning) {
  const Cases off = {Ended("a", "SKIPPED"), Timed("b", 1)};
  const Cases on = {Timed("a", 1), Timed("b", 1)};
  EXPECT_THAT(DiffOf(on, off, {}).summary().notices(), ElementsAre(HasSubstr("is skipped now")));
  EXPECT_THAT(Verdicts(DiffOf(off, on, {})), Contains("a added"));
}

}  // namespace
}  // namespace gpubench::analysis
