// How the cpu device takes a sample.
#pragma once

#include <chrono>

#include "gpubench/v1/device.pb.h"
#include "gpubench/v1/run.pb.h"
#include "proto/common/units.h"

namespace gpubench::worker {

// Pushes everything else out of this core's L1 and L2 caches.
void EvictL2();

// The time that `work` takes, in cold mode after EvictL2().
template <typename Work>
Seconds TimeOf(v1::Mode mode, const Work& work) {
  if (mode != v1::MODE_WARM) EvictL2();
  // The first reading brings the clock's own code back into the cache.
  [[maybe_unused]] const auto unused = std::chrono::steady_clock::now();
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::steady_clock::now() - start;
}

// Runs an empty kernel and, if asked, measures the clock, that launch and a large copy.
v1::Calibration ProbeCpu(bool calibrate);

}  // namespace gpubench::worker
