#include "server/analysis/jumps.h"

#include <random>

#include "tests/server/analysis/diff_of.h"
#include "tests/server/analysis/metrics.h"

namespace gpubench::analysis {
namespace {

// Cases "0", "1" and so on, that take about 1 in each of 12 runs.
History Noisy(int cases, double noise) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal(0, noise);
  History history;
  for (int i = 0; i < cases; ++i) {
    for (int run = 0; run < 12; ++run)
      history[std::to_string(i)]["time"].push_back(std::exp(normal(random)));
  }
  return history;
}

// In each of the first `runs` runs but the very first, another case is slower by `factor`.
History Jumping(int runs, double factor) {
  History history = Noisy(20, 0.002);
  for (int run = 1; run <= runs; ++run) history[std::to_string(run)]["time"][run] *= factor;
  return history;
}

// Of the case "0", which has never jumped itself, or of one that has no history.
std::string VerdictIn(const History& history, double baseline, double current,
                      const std::string& name = "0") {
  return Word(
      DiffOf(Cases{Timed(name, baseline)}, Cases{Timed(name, current)}, {.history = history})
          .cases(0)
          .verdict());
}

TEST(Jumps, ThoseOfOtherCasesExplainAChangeOfTheirSizeAndNoMore) {
  const History history = Jumping(3, 1.13);
  EXPECT_EQ(VerdictIn(history, 1, 1.13), "inconclusive");
  EXPECT_EQ(VerdictIn(history, 1.13, 1), "inconclusive");
  EXPECT_EQ(VerdictIn(history, 1, 1.25), "regressed");
  EXPECT_EQ(VerdictIn(history, 1, 0.8), "improved");
  EXPECT_EQ(VerdictIn(history, 1, 1), "unchanged");
  EXPECT_EQ(VerdictIn(history, 1, 1.13, "new"), "inconclusive");
  EXPECT_EQ(VerdictIn(history, 1, 1.2, "new"), "regressed");
}

TEST(Jumps, ACaseThatJumpsOftenIsExcusedNoMoreThanOthers) {
  History history = Jumping(3, 1.13);
  for (const int run : {1, 4, 5, 8}) history["0"]["time"][run] *= 1.13;
  EXPECT_EQ(VerdictIn(history, 1, 1.13), "inconclusive");
  EXPECT_EQ(VerdictIn(history, 1, 1.25), "regressed");
}

TEST(Jumps, ANoisyCaseKeepsItsNoise) {
  History history = Jumping(3, 1.13);
  history["0"] = Noisy(1, 0.08)["0"];
  EXPECT_EQ(VerdictIn(history, 1, 1.25), "inconclusive");
}

TEST(Jumps, ABaselineThatHasJumpedHidesNoRegression) {
  EXPECT_EQ(VerdictIn(Jumping(3, 1.13), 1.13, 1.25), "regressed");
}

TEST(Jumps, ARegressionThatStayedOrWasRevertedTeachesNothing) {
  History steps = Noisy(20, 0.002);
  for (int run = 1; run <= 5; ++run) {
    for (int later = run; later < 12; ++later) steps[std::to_string(run)]["time"][later] *= 1.13;
  }
  for (const History& history : {Noisy(20, 0.002), steps, Jumping(2, 1.13), Jumping(5, 2)})
    EXPECT_EQ(VerdictIn(history, 1, 1.08), "regressed");
}

TEST(Jumps, OneRevertedRegressionIsOneRunWhicheverRunsItsCasesMissed) {
  History history = Noisy(20, 0.002);
  for (int missed = 0; missed < 3; ++missed) {
    std::vector<double>& series = history[std::to_string(1 + missed)]["time"];
    for (int run = 0; run < 3; ++run) series[4 + run] *= run < missed ? std::nan("") : 1.15;
  }
  EXPECT_EQ(VerdictIn(history, 1, 1.08), "regressed");
}

TEST(Jumps, NoisyCasesDoNotExcuseASteadyOne) {
  History history = Noisy(200, 0.05);
  history["0"] = Noisy(1, 0.002)["0"];
  EXPECT_EQ(VerdictIn(history, 1, 1.08), "regressed");
}

}  // namespace
}  // namespace gpubench::analysis
