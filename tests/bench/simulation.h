// A paired measurement on a simulated machine, through the daemon's own rounds, stopping rule and
// verdict. The same seed gives the same trials.
#pragma once

#include <array>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_01.hpp>
#include <cmath>
#include <random>
#include <string_view>
#include <vector>

#include "server/analysis/rounds.h"
#include "server/analysis/stopping.h"

namespace gpubench::simulation {

// Sizes are fractions of a launch's time, and chances are for each sample.
struct Machine {
  std::string_view name;
  double jitter = 0.01;
  // What a new load does to one side for one round.
  double layout = 0.003;
  // The step of a random walk, at each turn.
  double drift = 0;
  // Of taking 2 to 10 times as long.
  double outlier_chance = 0;
  // Of being in the slow mode, which is 8% slower.
  double slow_chance = 0;
  double tick_seconds = 0;
};

constexpr double kLaunchSeconds = 20.3e-6;

constexpr auto kMachines = std::to_array<Machine>({
    {.name = "quiet"},
    {.name = "drift", .drift = 0.005},
    {.name = "outliers", .outlier_chance = 0.05},
    {.name = "two modes", .slow_chance = 0.3},
    {.name = "1 us tick", .tick_seconds = 1e-6},
    {.name = "all of them",
     .drift = 0.005,
     .outlier_chance = 0.05,
     .slow_chance = 0.3,
     .tick_seconds = 1e-6},
});

class Simulator {
 public:
  Simulator(const Machine& machine, std::uint64_t seed) : machine_(machine), random_(seed) {}

  // One case of a suite of twenty, whose current side truly differs by `change`.
  v1::MetricDiff Trial(double change) {
    const analysis::Grounds grounds{.paired = true, .comparisons = 20};
    std::array<std::vector<double>, 2> rounds;
    std::array<v1::Metric, 2> times;
    speed_ = 1;
    do {
      const auto samples = Round({kLaunchSeconds, kLaunchSeconds * (1 + change)});
      for (const int side : {0, 1}) {
        rounds[side].push_back(analysis::ValueOfRound(samples[side], machine_.tick_seconds).mean);
        times[side].add_uncapped_rounds(analysis::Mean(samples[side]));
        times[side].set_better(v1::BETTER_LOWER);
        analysis::Summarize(rounds[side], times[side]);
      }
    } while (!analysis::ShouldStop(times[0], times[1], grounds, Seconds(rounds[0].size()),
                                   {Seconds(30)}));
    return analysis::Judge(&times[0], &times[1], grounds).diff;
  }

 private:
  std::array<std::vector<double>, 2> Round(std::array<double, 2> launch) {
    constexpr int kTurns = 20;
    constexpr int kSamplesPerTurn = 2;
    for (double& seconds : launch) seconds *= Scatter(machine_.layout);
    std::array<std::vector<double>, 2> samples;
    for (int pass = 0; pass < kTurns; ++pass) {
      const int first = Uniform() < 0.5 ? 0 : 1;
      for (const int side : {first, 1 - first}) {
        speed_ *= Scatter(machine_.drift);
        for (int i = 0; i < kSamplesPerTurn; ++i) samples[side].push_back(Sample(launch[side]));
      }
    }
    return samples;
  }

  double Sample(double seconds) {
    seconds *= speed_ * Scatter(machine_.jitter);
    if (Uniform() < machine_.slow_chance) seconds *= 1.08;
    if (Uniform() < machine_.outlier_chance) seconds *= 2 + 8 * Uniform();
    const double tick = machine_.tick_seconds;
    // A launch starts anywhere within a tick.
    return tick == 0 ? seconds : tick * std::floor(seconds / tick + Uniform());
  }

  // Boost's distributions give the same numbers with every standard library.
  double Uniform() { return boost::random::uniform_01<>()(random_); }
  double Scatter(double size) {
    return size == 0 ? 1 : std::exp(boost::random::normal_distribution<>(0, size)(random_));
  }

  Machine machine_;
  std::mt19937_64 random_;
  double speed_ = 1;
};

struct Counts {
  int trials = 0;
  // Whose 95% interval held the true change.
  int covered = 0;
  int regressed = 0;
  int improved = 0;
};

inline Counts Simulate(const Machine& machine, double change, int trials) {
  Simulator simulator(machine, /*seed=*/1);
  Counts counts{.trials = trials};
  for (int i = 0; i < trials; ++i) {
    const v1::MetricDiff diff = simulator.Trial(change);
    if (diff.interval().low() <= change && change <= diff.interval().high()) ++counts.covered;
    if (diff.verdict() == v1::VERDICT_REGRESSED) ++counts.regressed;
    if (diff.verdict() == v1::VERDICT_IMPROVED) ++counts.improved;
  }
  return counts;
}

}  // namespace gpubench::simulation
