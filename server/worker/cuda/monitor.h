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

  // Adds to `state`. This process must hold a context on the GPU.
  void Observe(wire::DeviceState& state) const;

  // Those that hold a context on the GPU. A count, because their pids may be another namespace's.
  std::optional<unsigned> CountProcesses() const;

  // Such as "/dev/nvidia3". A MIG instance has none of its own.
  std::optional<std::string> DeviceFile() const;

 private:
  nvml::Handle device_ = nullptr;
};

}  // namespace gpubench::worker::cuda
