#include "server/measure/peaks.h"

#include <algorithm>
#include <map>
#include <thread>

#include "proto/common/quantity.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/common/types.h"

namespace gpubench::measure {
namespace {

// What a device's cores could do at best, for each of them and each cycle.
struct Cores {
  double count;
  double hertz;
  double flops;
  // From their nearest cache.
  double bytes = 128;
};

// Dense 16-bit tensor arithmetic, by the major version of the compute capability.
double GpuFlopsPerCycle(const std::string& arch) {
  static const std::map<std::string, double> kByMajor = {
      {"sm_7", 1024}, {"sm_8", 2048}, {"sm_9", 4096}, {"sm_12", 1024}};
  const auto found = kByMajor.find(arch.substr(0, arch.size() - 1));
  return found != kByMajor.end() ? found->second : 8192;
}

Cores CoresOf(const v1::Conditions& conditions) {
  // A processor's matrix unit does 1,024 in 16 bits.
  if (TraitsOf(conditions.device()).runs_on_host)
    return {.count = static_cast<double>(std::thread::hardware_concurrency()),
            .hertz = 6e9,
            .flops = 1024};
  return {.count = static_cast<double>(conditions.device().sms()),
          .hertz = conditions.has_clock_hz() ? 1.1 * conditions.clock_hz() : 3e9,
          .flops = GpuFlopsPerCycle(conditions.device().arch())};
}

// Types of 8 and 4 bits are up to four times as fast. A Python setup's types are not known.
bool MayBeNarrow(const CaseState& state, const Group& group) {
  return state.plan.program.buffers().empty() ||
         std::ranges::any_of(state.plan.program.buffers(), [&](std::uint32_t index) {
           return !IsFloat(group.buffers[index].type()) || SizeOf(group.buffers[index].type()) == 1;
         });
}

// The most bytes that could move within `time`.
double MostBytes(const v1::Conditions& conditions, v1::Mode mode, double time) {
  const Cores cores = CoresOf(conditions);
  const double from_caches = cores.count * cores.hertz * cores.bytes * time;
  const double copy = conditions.calibration().copy_bytes_per_second();
  // A processor's L3 is not flushed, and its copy is measured on one core.
  if (TraitsOf(conditions.device()).runs_on_host || copy <= 0) return from_caches;
  // Reading alone is faster than a copy. L2 holds back writes, and in warm mode has inputs too.
  const double in_l2 =
      static_cast<double>(conditions.device().l2_bytes()) * (mode == v1::MODE_WARM ? 2 : 1);
  return std::min(from_caches, 1.3 * copy * time + in_l2);
}

}  // namespace

void WarnIfBeyondPeaks(CaseState& state, const Group& group, v1::Mode mode) {
  const v1::Conditions& conditions = state.result.conditions();
  const double time = analysis::FindMetric(state.result, "time")->value();
  const auto check = [&](const char* key, const char* unit, std::optional<double> amount,
                         double most) {
    if (!amount || most <= 0 || *amount <= most) return;
    Warn(state.result, v1::Warning::KIND_BEYOND_PEAK,
         fmt::format("Its time implies {}, and this device cannot exceed {}. It skips work, or "
                     "`{}` is too high.",
                     Quantity(*amount / time, unit), Quantity(most / time, unit), key));
  };
  const Cores cores = CoresOf(conditions);
  check("bytes", "B/s", state.plan.bytes, MostBytes(conditions, mode, time));
  check("flops", "FLOP/s", state.plan.flops,
        cores.count * cores.hertz * cores.flops * (MayBeNarrow(state, group) ? 4 : 1) * time);
}

}  // namespace gpubench::measure
