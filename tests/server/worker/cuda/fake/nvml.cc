// The fake libnvidia-ml.so.1.
#include <dlfcn.h>

#include <algorithm>
#include <cstdint>

#include "server/worker/cuda/nvml_api.h"
#include "tests/server/worker/cuda/fake/fake.h"

namespace gpubench::fake {

namespace nvml = worker::cuda::nvml;

constexpr nvml::Result kNoPermission = 4;
constexpr nvml::Result kNotFound = 6;
constexpr nvml::Result kDriverNotLoaded = 9;

int IndexOf(nvml::Handle device) {
  return static_cast<int>(reinterpret_cast<std::intptr_t>(device)) - 1;
}

extern "C" {

nvml::Result nvmlInit_v2() {
  return Setting("FAKE_CUDA_NO_NVML", 0) != 0 ? kDriverNotLoaded : nvml::kSuccess;
}

nvml::Result nvmlSystemGetDriverVersion(char* text, unsigned size) {
  std::snprintf(text, size, "0.0-fake");
  return nvml::kSuccess;
}

nvml::Result nvmlDeviceGetHandleByUUID(const char* uuid, nvml::Handle* device) {
  for (int index = 0; index < Setting("FAKE_CUDA_DEVICES", 1); ++index) {
    if (UuidText(index) != uuid) continue;
    *device = reinterpret_cast<nvml::Handle>(std::intptr_t{index} + 1);
    return nvml::kSuccess;
  }
  return kNotFound;
}

// Not the index, as on many hosts.
nvml::Result nvmlDeviceGetMinorNumber(nvml::Handle device, unsigned* number) {
  *number = 100 + IndexOf(device);
  return nvml::kSuccess;
}

nvml::Result nvmlDeviceGetCurrentClocksEventReasons(nvml::Handle /*device*/,
                                                    unsigned long long* reasons) {
  *reasons = Setting("FAKE_CUDA_THROTTLE", 0);
  return nvml::kSuccess;
}

// None of the pids is the caller's, as in a container. The caller counts if it has loaded the
// driver.
nvml::Result nvmlDeviceGetComputeRunningProcesses_v3(nvml::Handle device, unsigned* count,
                                                     nvml::Process* processes) {
  const long long foreign = Setting("FAKE_CUDA_PROCESSES", 0);
  if (foreign < 0) return kNoPermission;
  const unsigned room = *count;
  const bool own = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
  *count = foreign + (own ? 1 : 0) + (StateFile("foreign", IndexOf(device)).empty() ? 0 : 1);
  if (room < *count) return nvml::kInsufficientSize;
  std::fill_n(processes, *count, nvml::Process{.pid = 1});
  return nvml::kSuccess;
}

}  // extern "C"
}  // namespace gpubench::fake
