// Reports times of its own making, so that no test depends on the machine's speed.
#include <benchmark/benchmark.h>

#include <cstdio>

double Cost();

static void Edited(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(Cost());
}

static void Steady(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(2);
  std::puts("{warm} now");
}

BENCHMARK(Edited)->UseManualTime()->Iterations(1);
BENCHMARK(Steady)->UseManualTime()->Iterations(1);
BENCHMARK_MAIN();
