// What a sort of device can do. Code that treats devices differently asks this, never the name.
#pragma once

#include <optional>
#include <string_view>

#include "gpubench/v1/device.pb.h"
#include "gpubench/v1/run.pb.h"
#include "proto/common/units.h"

namespace gpubench {

struct DeviceTraits {
  // Whether kernels run on the host's own cores and memory. Compilers and idle workers are then
  // paused during a measurement. Any other device can fail, or be held by a foreign process.
  bool runs_on_host;
  // Whether the CUDA Toolkit builds for it, and NVIDIA's tools can examine its kernels.
  bool uses_cuda_toolkit;
  // Whether its clocks rise under load, so that the first round must be discarded.
  bool has_clock_ramp;
  // Whether compiled code gets a new process for each round. That evens out the luck of a process's
  // layout in memory, but opening a GPU takes too long for it.
  bool restarts_each_round;
  // A round is sized so that this many fill a case's budget.
  int rounds_in_budget;
  // A smaller change in a sample's time means nothing, and neither does one under a tick of the
  // timer. Unset: any change may count.
  std::optional<Seconds> least_change;
  v1::Size default_size;
  // What a run that measures on it tells its reader; may be empty.
  std::string_view notice;
};

// `arch` is as in v1::Device.
const DeviceTraits& TraitsOf(std::string_view arch);
inline const DeviceTraits& TraitsOf(const v1::Device& device) { return TraitsOf(device.arch()); }

}  // namespace gpubench
