// Times one program by CUPTI's records of what it runs.
#pragma once

#include <string>
#include <utility>

#include "server/worker/cuda/timer.h"

namespace gpubench::worker::cuda {

class KernelTimer {
 public:
  // `toolkit` is as in wire::Program.
  KernelTimer(Timer& timer, std::string toolkit) : timer_(timer), toolkit_(std::move(toolkit)) {}

  // The time from the work's first kernel, copy or memset to the end of its last, on any stream.
  // Without a flush, the work first runs once untimed. A few samples in a row may be discarded.
  // KIND_UNLAUNCHABLE if CUPTI sees none of the work, or plainly not all of it.
  Sample Take(const Work& work, bool flush);

 private:
  // Gives a discarded sample, or throws `failure` if that has not helped several times in a row.
  Sample Retry(const Failure& failure);

  Timer& timer_;
  std::string toolkit_;
  // Whether a sample has shown that CUPTI sees the work.
  bool is_proven_ = false;
  // Whether the work has been seen to start on a stream that the stream blocker does not hold.
  bool escapes_blocker_ = false;
  int retries_ = 0;
};

}  // namespace gpubench::worker::cuda
