// What NVML knows about a GPU. NVML is optional: whatever it cannot tell is left unset.
#pragma once

#include <optional>
#include <string>

#include "gpubench/worker/worker.pb.h"
#include "server/worker/cuda/nvml_api.h"

namespace gpubench::worker::cuda {

// Such as "580.65.06".
std::optional<std::string> DriverRelease();

class Monitor {
 public:
  // By UUID, since NVML and CUDA number the GPUs differently.
  explicit Monitor(const std::string& uuid);

  // Adds the reasons for which the clocks are held down.
  void Observe(wire::DeviceState& state) const;

  wire::CensusReply TakeCensus() const;

  // Such as "/dev/nvidia3". A MIG instance has none of its own, and under WSL2 all share one.
  std::optional<std::string> DeviceFile() const;

 private:
  nvml::Handle device_ = nullptr;
};

}  // namespace gpubench::worker::cuda
