// What ran on the GPU and when, from CUPTI's activity records.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/worker/device.h"

namespace gpubench::worker::cuda {

// A kernel, a copy or a memset, on any stream.
struct Activity {
  // A kernel's symbol, "(copy)" or "(memset)".
  std::string name;
  std::chrono::nanoseconds start;
  std::chrono::nanoseconds end;
  // CUPTI's number for a kernel's stream.
  std::optional<std::uint32_t> stream;
};

// CUPTI serves one client in a process, so these are functions. Each is called with the device
// idle, and throws KIND_NO_TIMER if CUPTI is missing, is in use or fails.

// Forgets what has run so far, and records what runs from now on. The first call loads CUPTI: the
// one that the process has already, or else the loader's, or else that of `toolkit`, a folder.
// Returns whether it was recording already.
bool StartTrace(const std::string& toolkit);

// All that has run since StartTrace(), in the order of its starts. Empty if CUPTI has lost a part
// of it.
std::optional<std::vector<Activity>> TakeTrace();

// Stops recording, which slows launches, until the next StartTrace(). Loads nothing.
void PauseTracing();

// A KIND_NO_TIMER. `cause` is a sentence or more.
Failure NoKernelTimer(const std::string& cause);

}  // namespace gpubench::worker::cuda
