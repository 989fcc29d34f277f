#include "server/worker/cpu/timer.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "server/worker/cpu/host.h"
#include "server/worker/cpu/scheduler.h"

namespace gpubench::worker {
namespace {

constexpr std::size_t kLineBytes = 64;
constexpr std::size_t kCopyBytes = 32 << 20;

// Sorted.
template <typename Work>
std::vector<Seconds> Times(v1::Mode mode, int count, const Work& work) {
  std::vector<Seconds> times(count);
  std::ranges::generate(times, [&] { return TimeOf(mode, work); });
  std::ranges::sort(times);
  return times;
}

Seconds Tick() {
  Seconds tick = Seconds::max();
  for (int i = 0; i < 1000; ++i) {
    const auto start = std::chrono::steady_clock::now();
    auto next = start;
    while (next == start) next = std::chrono::steady_clock::now();
    tick = std::min<Seconds>(tick, next - start);
  }
  return tick;
}

void LaunchEmptyKernel() {
  static std::array<cpu::Extent, 4> variables;
  static std::array<unsigned char, cpu::kSharedGuardBytes> shared;
  static unsigned polls;
  static const cpu::Module module{&variables[0], &variables[1], &variables[2],
                                  &variables[3], shared.data(), &polls};
  RunGrid({.name = "the empty kernel",
           .module = &module,
           .grid = {1, 1, 1},
           .block = {1, 1, 1},
           .body = [](void* const*) {}});
}

}  // namespace

void EvictL2() {
  // Twice its size, because a cache does not always replace its oldest line.
  static const std::vector<char> filler(2 * L2Bytes(), 1);
  const volatile char* bytes = filler.data();
  for (std::size_t i = 0; i < filler.size(); i += kLineBytes) bytes[i];
}

v1::Calibration ProbeCpu(bool calibrate) {
  LaunchEmptyKernel();
  v1::Calibration calibration;
  if (!calibrate) return calibration;
  calibration.set_tick_seconds(Tick().count());
  calibration.set_empty_launch_seconds(Times(v1::MODE_COLD, 51, LaunchEmptyKernel)[25].count());
  const std::vector<char> from(kCopyBytes, 1);
  std::vector<char> to(kCopyBytes);
  // Through a volatile pointer, since nothing reads the copy.
  char* volatile target = to.data();
  const auto copy = [&] { std::memcpy(target, from.data(), kCopyBytes); };
  calibration.set_copy_bytes_per_second(2.0 * kCopyBytes /
                                        Times(v1::MODE_WARM, 5, copy)[0].count());
  return calibration;
}

}  // namespace gpubench::worker
