// Confirming a winner, on simulated noise.
#include "server/search/contest.h"

#include <cmath>
#include <random>

#include "server/analysis/rounds.h"
#include "tests/support.h"

namespace gpubench::search {
namespace {

constexpr int kContests = 1000;

// Twenty rounds of each true time, with 2% of noise and a drift that all share.
std::function<Measurement()> Noisy(const std::vector<double>& times, std::mt19937_64& random) {
  return [times, &random] {
    std::normal_distribution<double> noise(0, 0.02);
    std::vector<double> drift(20);
    for (double& one : drift) one = 3 * noise(random);
    Measurement all;
    for (const double time : times) {
      std::vector<double> rounds = drift;
      for (double& round : rounds) round = time * std::exp(round + noise(random));
      v1::Metric& metric = all.emplace_back(v1::Metric()).value();
      metric.set_better(v1::BETTER_LOWER);
      analysis::Summarize(rounds, metric);
    }
    return all;
  };
}

TEST(Contest, EqualTuningsTieAndTheIncumbentStays) {
  std::seed_seq seed;
  std::mt19937_64 random(seed);
  int ties = 0;
  for (int i = 0; i < kContests; ++i) {
    const Standing standing = Confirm(Noisy({1, 1, 1, 1, 1}, random), std::nullopt).value();
    ties += standing.winner == 0 && standing.ties == std::vector(5, true) ? 1 : 0;
  }
  EXPECT_GE(ties, 0.95 * kContests);
}

// The luckiest of four equal challengers would seem 0.4% better than it is.
TEST(Contest, TheGainHasNoBiasAndItsIntervalHoldsTheTruth) {
  std::seed_seq seed;
  std::mt19937_64 random(seed);
  double error = 0;
  int covered = 0;
  for (int i = 0; i < kContests; ++i) {
    const v1::MetricDiff diff =
        Confirm(Noisy({1, 0.9, 0.9, 0.9, 0.9}, random), std::nullopt).value().against_first.value();
    error += (diff.change() + 0.1) / kContests;
    covered += diff.interval().low() <= -0.1 && -0.1 <= diff.interval().high() ? 1 : 0;
  }
  EXPECT_NEAR(error, 0, 0.0006);
  EXPECT_NEAR(covered, 0.95 * kContests, 0.025 * kContests);
}

TEST(Contest, WhatFailsOnceCannotWin) {
  std::seed_seq seed;
  std::mt19937_64 random(seed);
  int count = 0;
  const auto measure = [&] {
    Measurement all = Noisy({1, 0.5, 0.8}, random)();
    if (++count == 2) all[1].reset();
    return all;
  };
  const Standing standing = Confirm(measure, std::nullopt).value();
  EXPECT_EQ(standing.winner, 2);
  EXPECT_THAT(standing.ties, testing::ElementsAre(false, false, true));
  EXPECT_FALSE(Confirm([] { return Measurement(2); }, std::nullopt));
}

}  // namespace
}  // namespace gpubench::search
