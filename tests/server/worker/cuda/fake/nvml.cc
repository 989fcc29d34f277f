// The fake libnvidia-ml.so.1.
#include <algorithm>

#include "server/worker/cuda/nvml_api.h"
#include "tests/server/worker/cuda/fake/fake.h"

namespace gpubench::fake {

namespace nvml = worker::cuda::nvml;

constexpr nvml::Result kNoPermission = 4;
constexpr nvml::Result kNotFound = 6;
constexpr nvml::Result kDriverNotLoaded = 9;

extern "C" {

nvml::Result nvmlInit_v2() {
  return Setting("FAKE_CUDA_NO_NVML", 0) != 0 ? kDriverNotLoaded : nvml::kSuccess;
}

nvml::Result nvmlSystemGetDriverVersion(char* text, unsigned size) {
  std::snprintf(text, size, "0.0-fake");
  return nvml::kSuccess;
}

nvml::Result nvmlDeviceGetHandleByUUID(const char* uuid, nvml::Handle* device) {
  static char handle = 0;
  for (int index = 0; index < Setting("FAKE_CUDA_DEVICES", 1); ++index) {
    if (UuidText(index) != uuid) continue;
    *device = reinterpret_cast<nvml::Handle>(&handle);
    return nvml::kSuccess;
  }
  return kNotFound;
}

nvml::Result nvmlDeviceGetCurrentClocksEventReasons(nvml::Handle /*device*/,
                                                    unsigned long long* reasons) {
  *reasons = Setting("FAKE_CUDA_THROTTLE", 0);
  return nvml::kSuccess;
}

// None of the pids is the caller's, as in a container.
nvml::Result nvmlDeviceGetComputeRunningProcesses_v3(nvml::Handle /*device*/, unsigned* count,
                                                     nvml::Process* processes) {
  const long long foreign = Setting("FAKE_CUDA_PROCESSES", 0);
  if (foreign < 0) return kNoPermission;
  const unsigned room = *count;
  *count = foreign + 1;
  if (room < *count) return nvml::kInsufficientSize;
  std::fill_n(processes, *count, nvml::Process{.pid = 1});
  return nvml::kSuccess;
}

}  // extern "C"
}  // namespace gpubench::fake
