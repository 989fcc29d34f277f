// The time that counts against a run's limit: all but that in which it only waits for a device.
#pragma once

#include <chrono>
#include <mutex>

#include "proto/common/units.h"

namespace gpubench::runs {

// Thread-safe.
class RunClock {
 public:
  // Says for as long as it lives that a lane of the run waits for a device, or that it holds one.
  class Span {
   public:
    enum Kind : bool { kWaiting, kHolding };

    Span(RunClock& clock, Kind kind)
        : clock_(clock), count_(kind == kWaiting ? clock.waiting_ : clock.holding_) {
      Add(1);
    }
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span() { Add(-1); }

    Seconds length() const { return std::chrono::steady_clock::now() - began_; }

   private:
    void Add(int lanes) {
      const std::scoped_lock lock(clock_.mutex_);
      clock_.Advance();
      count_ += lanes;
    }

    RunClock& clock_;
    int& count_;
    const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  };

  explicit RunClock(Seconds taken) : taken_(taken) {}

  Seconds Taken() {
    const std::scoped_lock lock(mutex_);
    Advance();
    return taken_;
  }

 private:
  void Advance() {
    const auto now = std::chrono::steady_clock::now();
    if (waiting_ == 0 || holding_ > 0) taken_ += now - since_;
    since_ = now;
  }

  std::mutex mutex_;
  Seconds taken_;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
  int waiting_ = 0;
  int holding_ = 0;
};

}  // namespace gpubench::runs
