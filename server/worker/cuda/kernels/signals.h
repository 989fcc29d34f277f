// What the worker and its own kernels agree on. Compiles under g++ and nvcc alike.
#pragma once

namespace gpubench::worker::cuda {

// Threads in a block of every kernel that walks over memory.
constexpr unsigned kThreads = 256;

// Host memory that the device can reach while the host must not call the driver.
struct Signals {
  // Set by the host.
  unsigned open;
  // Set by gpubench_block_stream when it has given up.
  unsigned timed_out;
  // Set by gpubench_clock.
  unsigned long long cycles;
  unsigned long long nanoseconds;
};

}  // namespace gpubench::worker::cuda
