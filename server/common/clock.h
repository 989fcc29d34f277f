// The time, for code whose tests supply their own.
#pragma once

#include <chrono>
#include <functional>

namespace gpubench {

// std::chrono::steady_clock::now, or a stand-in for it. Thread-safe.
using TimeSource = std::function<std::chrono::steady_clock::time_point()>;

}  // namespace gpubench
