// From a device's id to the GPU that it is among those of CUDA_VISIBLE_DEVICES.
#pragma once

#include <optional>
#include <string>

namespace gpubench::worker {

// The N of "cuda:N"; empty for any other id.
std::optional<int> OrdinalOf(const std::string& id);

// The value of CUDA_VISIBLE_DEVICES that hides every other GPU. Empty, which hides all, if `id` is
// none of those that this process may see. Where a launcher has granted one GPU, and hidden the
// others so that ordinals mean nothing, GPUBENCH_GPU has its UUID.
std::string OnlyVisible(const std::string& id);

// Whether the driver is to load a kernel only at its first launch. Python's frameworks have
// gigabytes of them, and a function's first call is never behind the timer's stream blocker.
inline bool& LoadsLazily() {
  static bool lazily = false;
  return lazily;
}

// Whether this process is a user's own, whose environment must stay as it is, and in which CUDA may
// have started already.
inline bool& IsGuest() {
  static bool is_guest = false;
  return is_guest;
}

}  // namespace gpubench::worker
