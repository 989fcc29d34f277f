// Waiting that a stop cuts short.
#pragma once

#include <chrono>
#include <condition_variable>
#include <stop_token>

#include "proto/common/mutex.h"

namespace gpubench {

// False if a stop is requested before the time is up.
inline bool Sleep(std::chrono::nanoseconds time, const std::stop_token& stop) {
  Mutex mutex;
  const MutexLock lock(mutex);
  return !std::condition_variable_any().wait_for(mutex, stop, time,
                                                 [&] { return stop.stop_requested(); });
}

}  // namespace gpubench
