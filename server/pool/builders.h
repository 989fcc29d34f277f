// The workers that compile, and the pauses that keep them from disturbing the cpu device.
#pragma once

#include <chrono>
#include <condition_variable>
#include <optional>
#include <set>
#include <stop_token>

#include "proto/common/mutex.h"
#include "server/pool/worker.h"

namespace gpubench::pool {

// Thread-safe.
class Builders {
 public:
  // While one lives, every builder stands still, and so does its time limit. One at a time.
  class Pause {
   public:
    // First gives running builds about as long as they were last paused, so that a long run on the
    // cpu device cannot starve another run's builds.
    Pause(Builders& builders, const std::stop_token& stop);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Builders& builders_;
  };

  explicit Builders(Launcher launcher) : launcher_(std::move(launcher)) {}

  // Has a new worker, which holds no device, answer one call.
  Outcome Ask(Call call, const std::stop_token& stop);

 private:
  using Clock = std::chrono::steady_clock;
  class Membership;

  Clock::time_point UnpausedNow();

  const Launcher launcher_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  std::set<Process*> members_ ABSL_GUARDED_BY(mutex_);
  std::optional<Clock::time_point> paused_since_ ABSL_GUARDED_BY(mutex_);
  Clock::duration paused_total_ ABSL_GUARDED_BY(mutex_) = {};
  Clock::time_point next_pause_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpubench::pool
