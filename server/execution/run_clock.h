// The time that counts against a run's limit: all but that in which it only waits for a device.
#pragma once

#include <functional>

#include "proto/common/mutex.h"
#include "proto/common/units.h"
#include "server/common/clock.h"

namespace gpubench::execution {

// Thread-safe.
class RunClock {
 public:
  // Says for as long as it lives that a thread of the run waits for a device, or that it holds one.
  class Span {
   public:
    enum Kind : bool { kWaiting, kHolding };

    Span(RunClock& clock, Kind kind) : clock_(clock), kind_(kind) { clock_.Add(kind_, 1); }
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span() { clock_.Add(kind_, -1); }

    Seconds length() const { return clock_.now_() - began_; }

   private:
    RunClock& clock_;
    const Kind kind_;
    const std::chrono::steady_clock::time_point began_ = clock_.now_();
  };

  // `on_change` is told whether time counts from now on. It must not call the clock, nor throw.
  RunClock(Seconds taken, TimeSource now, std::function<void(bool counts)> on_change)
      : now_(std::move(now)), on_change_(std::move(on_change)), taken_(taken) {}

  Seconds Taken() {
    const MutexLock lock(mutex_);
    Advance();
    return taken_;
  }

 private:
  bool Counts() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return waiting_ == 0 || holding_ > 0;
  }

  void Advance() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto now = now_();
    if (Counts()) taken_ += now - since_;
    since_ = now;
  }

  void Add(Span::Kind kind, int threads) {
    const MutexLock lock(mutex_);
    Advance();
    (kind == Span::kWaiting ? waiting_ : holding_) += threads;
    on_change_(Counts());
  }

  const TimeSource now_;
  const std::function<void(bool)> on_change_;
  Mutex mutex_;
  Seconds taken_ ABSL_GUARDED_BY(mutex_);
  std::chrono::steady_clock::time_point since_ ABSL_GUARDED_BY(mutex_) = now_();
  int waiting_ ABSL_GUARDED_BY(mutex_) = 0;
  int holding_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace gpubench::execution
