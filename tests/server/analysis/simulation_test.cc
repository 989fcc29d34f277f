// The promises about verdicts and change points, on seeded noise.
#include "tests/bench/simulation.h"

#include "server/analysis/change_points.h"
#include "tests/server/analysis/metrics.h"

namespace gpubench::analysis {
namespace {

using simulation::Counts;
using simulation::Simulate;
using testing::AllOf;
using testing::Ge;
using testing::Le;

const simulation::Machine& kNoisiest = simulation::kMachines.back();

TEST(Simulated, UnchangedCodeIsNeverFlaggedAndItsIntervalsHold) {
  const Counts counts = Simulate(kNoisiest, 0, 1000);
  EXPECT_EQ(counts.regressed + counts.improved, 0);
  EXPECT_THAT(counts.covered, AllOf(Ge(930), Le(990)));
}

TEST(Simulated, ATwoPercentSlowdownIsFoundAndItsIntervalsHold) {
  const Counts counts = Simulate(kNoisiest, 0.02, 1000);
  EXPECT_GE(counts.regressed, 950);
  EXPECT_THAT(counts.covered, AllOf(Ge(930), Le(990)));
}

// Sixty runs that scatter by `noise`, times `factor` in [begin, end).
Series History(std::mt19937_64& random, double noise, int begin = 0, int end = 0,
               double factor = 1) {
  Series values(60);
  for (int i = 0; i < 60; ++i) {
    values[i] = std::exp(boost::random::normal_distribution<>(0, noise)(random)) *
                (begin <= i && i < end ? factor : 1);
  }
  return values;
}

std::vector<int> Steps(const Series& values) {
  std::vector<int> steps;
  for (const v1::ChangePoint& change : FindChangePoints(values, 0.01, v1::BETTER_LOWER)) {
    steps.push_back(change.verdict() == v1::VERDICT_REGRESSED ? change.index() : -change.index());
  }
  return steps;
}

TEST(Simulated, HistoryRarelyFailsAnUnchangedSuiteAndFindsWhatStandsOut) {
  std::mt19937_64 random(1);
  const auto verdict = [&](double noise, double factor) {
    const Series runs = History(random, noise, 31, 32, factor);
    const v1::Metric baseline = Time({runs[30]});
    const v1::Metric current = Time({runs[31]});
    const Grounds grounds{.comparisons = 20, .history = Values(runs).first(30)};
    return Judge(&baseline, &current, grounds).diff.verdict();
  };
  int false_alarms = 0;
  int found = 0;
  for (int i = 0; i < 200 * 20; ++i) false_alarms += verdict(0.03, 1) == v1::VERDICT_REGRESSED;
  for (int i = 0; i < 200; ++i) found += verdict(0.01, 1.1) == v1::VERDICT_REGRESSED;
  EXPECT_LE(false_alarms, 4);
  EXPECT_GE(found, 190);
}

TEST(ChangePoints, AreRarelyFoundInNoise) {
  std::mt19937_64 random(1);
  int found = 0;
  for (int i = 0; i < 300; ++i) found += !Steps(History(random, 0.03)).empty();
  EXPECT_LE(found, 3);
}

TEST(ChangePoints, PlaceAStepAndItsRevertButNoSpike) {
  std::mt19937_64 random(1);
  int exact = 0;
  for (int i = 0; i < 100; ++i) {
    exact += Steps(History(random, 0.01, 41, 60, 1.1)) == std::vector{41};
    exact += Steps(History(random, 0.01, 20, 25, 1.2)) == std::vector{20, -25};
    exact += Steps(History(random, 0.01, 30, 31, 3)).empty();
  }
  EXPECT_GE(exact, 290);
}

TEST(ChangePoints, OfAnExactSeriesAreItsEveryLastingStep) {
  EXPECT_THAT(Steps({8, 8, 8, 8, 0, 0, 0, 0, 9, 9}), testing::ElementsAre(-4, 8));
  EXPECT_THAT(Steps({8, 9, 9}), testing::IsEmpty());
}

}  // namespace
}  // namespace gpubench::analysis
