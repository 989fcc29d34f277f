// Keeps a crowd of clients from multiplying the memory that one request needs.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "proto/common/mutex.h"

namespace gpubench {

// As a lock, but one that as many threads can hold as there are cores. More would end no sooner.
class Throttle {
 public:
  void lock() {
    const MutexLock guard(mutex_);
    while (free_ == 0) freed_.wait(mutex_);
    --free_;
  }

  void unlock() {
    const MutexLock guard(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  Mutex mutex_;
  std::condition_variable_any freed_;
  unsigned free_ ABSL_GUARDED_BY(mutex_) = std::max(2U, std::thread::hardware_concurrency());
};

}  // namespace gpubench
