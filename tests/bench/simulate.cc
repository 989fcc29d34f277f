// Prints how often intervals hold the truth, and how verdicts fall, on each simulated machine.
#include <fmt/format.h>

#include "tests/bench/simulation.h"

int main() {
  using gpubench::simulation::Counts;
  constexpr int kTrials = 2000;
  fmt::print("Of {} trials in each cell:\n\n", kTrials);
  fmt::print("| Noise | Unchanged: held | flagged | +2%: held | found |\n");
  fmt::print("| --- | --- | --- | --- | --- |\n");
  for (const auto& machine : gpubench::simulation::kMachines) {
    const Counts same = Simulate(machine, 0, kTrials);
    const Counts slower = Simulate(machine, 0.02, kTrials);
    fmt::print("| {} | {:.1f}% | {} | {:.1f}% | {} |\n", machine.name,
               100.0 * same.covered / kTrials, same.regressed + same.improved,
               100.0 * slower.covered / kTrials, slower.regressed);
  }
}
