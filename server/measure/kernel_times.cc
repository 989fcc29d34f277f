#include "server/measure/kernel_times.h"

#include <algorithm>
#include <valarray>

#include "proto/common/words.h"
#include "server/analysis/rounds.h"

namespace gpubench::measure {
namespace {

// A name, and its time in each round.
using KernelTimes = std::vector<std::pair<std::string, std::valarray<double>>>;

// The longest come first, and those past the most share one entry. Empty unless every round has the
// same kernels.
KernelTimes GatherKernelTimes(const std::vector<Round>& rounds) {
  constexpr std::size_t kMostKernels = 20;
  KernelTimes kernels;
  for (const auto& kernel : rounds[0].kernels) kernels.emplace_back(kernel.first, rounds.size());
  for (std::size_t i = 0; i < rounds.size(); ++i) {
    if (rounds[i].kernels.size() != kernels.size()) return {};
    for (auto& [name, times] : kernels) {
      if (!rounds[i].kernels.contains(name)) return {};
      times[i] = rounds[i].kernels.at(name).count();
    }
  }
  std::ranges::stable_sort(kernels, std::greater(), [](const auto& k) { return k.second.sum(); });
  for (; kernels.size() > kMostKernels; kernels.pop_back()) {
    kernels[kMostKernels - 1].first = "(others)";
    kernels[kMostKernels - 1].second += kernels.back().second;
  }
  return kernels;
}

}  // namespace

void AddKernelTimes(CaseState& state) {
  const wire::Program& program = state.plan.program;
  if (program.timer() != v1::TIMER_KERNEL) return;
  // A few such turns are only interruptions of the host.
  if (state.record.turns_with_host * 2 > state.record.turns.size()) {
    Warn(state.result, v1::Warning::KIND_CONDITIONS,
         "It waits for the GPU, or uses a stream that is not joined to the given one. So the gaps "
         "between its kernels include the host's time.");
  }
  // The time of a single launch needs no explaining.
  if (program.calls_size() == 1 && program.calls(0).has_grid()) return;
  const KernelTimes kernels = GatherKernelTimes(state.record.rounds);
  // CUPTI before CUDA 13.4 can give a kernel the name of one that was unloaded.
  if (kernels.empty()) {
    Warn(state.result, v1::Warning::KIND_CONDITIONS,
         "The names of its kernels differ from round to round, so they get no times of their own.");
  }
  const v1::Metric time = *analysis::FindMetric(state.result, "time");
  for (const auto& [name, times] : kernels) {
    v1::Metric& metric = *state.result.add_metrics();
    metric.set_name("kernel:" + name);
    metric.set_unit("s");
    metric.set_kind(v1::METRIC_KIND_KERNEL_TIME);
    metric.set_better(v1::BETTER_LOWER);
    metric.set_floor(time.floor());
    if (time.has_threshold()) metric.set_threshold(time.threshold());
    analysis::Summarize({std::begin(times), times.size()}, metric);
  }
}

}  // namespace gpubench::measure
