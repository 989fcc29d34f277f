// Keeps a crowd of clients from multiplying the memory that one request needs.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace gpubench::runs {

// As a lock, but one that as many threads can hold as there are cores. More would end no sooner.
class Throttle {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    freed_.wait(guard, [&] { return free_ > 0; });
    --free_;
  }

  void unlock() {
    const std::scoped_lock guard(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  unsigned free_ = std::max(2U, std::thread::hardware_concurrency());
};

}  // namespace gpubench::runs
