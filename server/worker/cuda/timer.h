// The ways to time work on a GPU. Each is called with the device idle, and returns with it idle.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <random>
#include <string>

#include "server/worker/cuda/gpu.h"
#include "server/worker/cuda/kernels/signals.h"
#include "server/worker/device.h"

namespace gpubench::worker::cuda {

// Something to time. Its kernels have all run before.
struct Work {
  // For messages.
  std::string name;
  // Gets the stream blocker and the events.
  CUstream stream;
  // Puts it on that stream, or on one that takes turns with it.
  std::function<void()> queue;
  // Part of it once outlasted the stream. If it does so again, it is KIND_WRONG.
  bool suspect = false;
};

// What is known of one run of some work without CUPTI.
struct Enclosed {
  Seconds by_events;
  float clock_hz;
  // Whether the stream blocker held its stream until all of the work was queued.
  bool was_held;
};

// Waits for `stream` and then for all others. True if those plainly took longer, or if the host was
// interrupted just then: once is no proof.
bool OthersOutlast(CUstream stream);

class Timer {
 public:
  explicit Timer(const Gpu& gpu);

  // Flushes L2, and times the work between two events that are queued behind a stream blocker, so
  // that the host's delays stay out. KIND_BLOCKED if the work waits for the device.
  Sample Cold(const Work& work);

  // Gives `graph` the work between two events. KIND_UNSUPPORTED if it cannot be captured whole.
  void Capture(const Work& work, Replayable& graph);
  // Runs such a graph once.
  Sample Warm(Replayable& graph, CUstream stream);

  // The host's time for the work and a wait for all streams.
  Sample Wall(const Work& work, bool flush);

  // For the kernel timer: as Cold(), but the flush and the stream blocker are optional, and the
  // work may wait for the device or use any stream.
  Enclosed Enclose(const Work& work, bool flush, bool hold);

  // Queues a kernel that runs for about this many cycles.
  void Spin(CUstream stream, unsigned cycles);

 private:
  void Flush(CUstream stream);
  void QueueBetweenEvents(const Work& work);
  void QueueOverFlushBuffer(CUstream stream, const char* kernel);
  void QueueBlocker(CUstream stream, CUdeviceptr signals, std::chrono::nanoseconds timeout,
                    unsigned delay_cycles);
  float FinishWithClock(CUstream stream);
  Seconds Elapsed() const;
  volatile Signals& signals() const { return *static_cast<Signals*>(pinned_.get()); }

  const Gpu& gpu_;
  std::uint64_t flush_bytes_;
  DeviceMemory flush_;
  // Two Signals: those of samples, and one that never blocks.
  PinnedMemory pinned_;
  CUdeviceptr signals_ = 0;
  Event start_;
  Event stop_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace gpubench::worker::cuda
