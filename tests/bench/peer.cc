// The calibration suite's twenty cases under Google Benchmark. calibrate.py links it with work.cc.
#include <benchmark/benchmark.h>

#include <cstdint>
#include <vector>

void work(const std::uint32_t* words, std::uint32_t* hash, int n);

namespace {

void Work(benchmark::State& state) {
  const auto n = static_cast<int>(state.range());
  const std::vector<std::uint32_t> words(2 * state.range(), 7);
  std::uint32_t hash = 0;
  while (state.KeepRunning()) work(words.data(), &hash, n);
}

BENCHMARK(Work)->DenseRange(10000, 105000, 5000);

}  // namespace

BENCHMARK_MAIN();
