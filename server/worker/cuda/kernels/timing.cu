// The kernels that surround a sample, and those that calibrate a GPU.
#include "signals.h"

namespace {

using Count = unsigned long long;
using gpubench::worker::cuda::Signals;

__device__ Count Nanoseconds() {
  Count now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Returns just as the global timer steps to `time` or beyond, with its reading.
__device__ Count WaitUntil(Count time) {
  Count now = Nanoseconds();
  while (now < time) now = Nanoseconds();
  return now;
}

__device__ Count ThreadIndex() { return Count{blockIdx.x} * blockDim.x + threadIdx.x; }

}  // namespace

extern "C" __global__ void gpubench_empty() {}

// One thread. Holds back its stream until the host has queued a whole sample and opens it, and then
// for `delay_cycles` more.
extern "C" __global__ void gpubench_block_stream(volatile Signals* signals, Count timeout_ns,
                                                 unsigned delay_cycles) {
  const Count deadline = Nanoseconds() + timeout_ns;
  while (signals->open == 0) {
    if (Nanoseconds() > deadline) {
      signals->timed_out = 1;
      return;
    }
  }
  const long long start = clock64();
  while (clock64() - start < delay_cycles) {
  }
}

// One thread. Counts cycles from one step of the global timer to a later one, so that the size of
// the steps, a microsecond on some GPUs, adds no error.
extern "C" __global__ void gpubench_clock(volatile Signals* signals, Count span_ns) {
  const Count start = WaitUntil(Nanoseconds() + 1);
  const long long first_cycle = clock64();
  const Count end = WaitUntil(start + span_ns);
  const long long last_cycle = clock64();
  signals->cycles = last_cycle - first_cycle;
  signals->nanoseconds = end - start;
}

// A thread for each 16 bytes, which it leaves with half of their bits set.
extern "C" __global__ void gpubench_scribble(uint4* data, Count count) {
  const Count i = ThreadIndex();
  const auto word = static_cast<unsigned>(i);
  if (i < count) data[i] = make_uint4(word, ~word, word, ~word);
}

// A thread for each 16 bytes that gpubench_scribble has filled. Pushes everything else out of L2 by
// reading more than it holds. Writing would leave dirty lines, and the timed kernel would pay for
// sending them to memory.
extern "C" __global__ void gpubench_flush(uint4* data, Count count) {
  const Count i = ThreadIndex();
  if (i >= count) return;
  const uint4 words = __ldcg(data + i);
  // Never true, but the compiler cannot know that and so keeps the load.
  if ((words.x | words.y | words.z | words.w) == 0) data[i].x = 1;
}

// A thread for each 16 bytes.
extern "C" __global__ void gpubench_copy(uint4* __restrict__ to, const uint4* __restrict__ from,
                                         Count count) {
  const Count i = ThreadIndex();
  if (i < count) to[i] = from[i];
}
