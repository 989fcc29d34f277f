#include "server/worker/cuda/calibration.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace gpubench::worker::cuda {
namespace {

// What cuda.h documents, for a timer whose readings do not show its steps.
constexpr double kDocumentedTick = 0.5e-6;
// Readings closer than this are one value, rounded differently.
constexpr double kRounding = 0.5e-9;

// Cold samples of `queue`, in ascending order.
std::vector<double> Take(const Gpu& gpu, Timer& timer, int count,
                         const std::function<void()>& queue) {
  queue();
  Synchronize();
  const Work work{.name = "The calibration", .stream = gpu.stream(), .queue = queue};
  std::vector<double> seconds(count);
  std::ranges::generate(seconds, [&] { return timer.Cold(work).time.count(); });
  std::ranges::sort(seconds);
  return seconds;
}

// Times kernels that grow by less than a tick, and finds the smallest step between the readings.
double Tick(const Gpu& gpu, Timer& timer) {
  unsigned cycles = 0;
  const std::vector<double> seconds =
      Take(gpu, timer, 128, [&] { timer.Spin(gpu.stream(), cycles += 37); });
  std::optional<double> tick;
  for (std::size_t i = 1; i < seconds.size(); ++i) {
    const double step = seconds[i] - seconds[i - 1];
    if (step > kRounding) tick = std::min(tick.value_or(step), step);
  }
  return tick.value_or(kDocumentedTick);
}

double EmptyLaunch(const Gpu& gpu, Timer& timer) {
  const std::vector<double> seconds =
      Take(gpu, timer, 100, [&] { gpu.Launch("gpubench_empty", 1, 1); });
  // A median would be a whole number of ticks, and a plain mean would follow one interruption.
  const auto kept = std::span(seconds).subspan(5, 90);
  return std::accumulate(kept.begin(), kept.end(), 0.0) / static_cast<double>(kept.size());
}

// The better of a plain kernel and the driver's own copy.
double CopyRate(const Gpu& gpu, Timer& timer) {
  // So large that neither the cache nor the launch counts.
  const v1::Device& device = gpu.description();
  const std::uint64_t count = std::min(16 * device.l2_bytes(), device.memory_bytes() / 8) / 16;
  const std::uint64_t bytes = count * 16;
  const std::optional<DeviceMemory> memory = TryAllocate(2 * bytes);
  if (!memory) return 0;
  const CUdeviceptr from = memory->get();
  const CUdeviceptr to = from + bytes;
  const auto blocks = static_cast<unsigned>((count + kThreads - 1) / kThreads);
  // Zeros would take less power to move than real data does.
  gpu.Launch("gpubench_scribble", blocks, kThreads, from, count);
  const auto median = [&](const std::function<void()>& copy) {
    return Take(gpu, timer, 7, copy)[3];
  };
  const double seconds = std::min(
      median([&] { gpu.Launch("gpubench_copy", blocks, kThreads, to, from, count); }),
      median([&] { Check(Cuda().cuMemcpyDtoDAsync(to, from, bytes, gpu.stream()), "copy"); }));
  return 2 * static_cast<double>(bytes) / seconds;
}

}  // namespace

v1::Calibration Calibrate(const Gpu& gpu, Timer& timer) {
  v1::Calibration calibration;
  // First, since it also wakes the clocks.
  calibration.set_copy_bytes_per_second(CopyRate(gpu, timer));
  calibration.set_tick_seconds(Tick(gpu, timer));
  calibration.set_empty_launch_seconds(EmptyLaunch(gpu, timer));
  return calibration;
}

}  // namespace gpubench::worker::cuda
