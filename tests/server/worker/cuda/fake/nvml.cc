// The fake libnvidia-ml.so.1.
#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>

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

unsigned Has(const char* state, nvml::Handle device) {
  return StateFile(state, IndexOf(device)).empty() ? 0 : 1;
}

// Among a process and its descendants. Other tests have GPUs of the same names.
unsigned CountContexts(const std::string& pid, const std::string& marker) {
  std::ifstream maps("/proc/" + pid + "/maps");
  unsigned count = 0;
  for (std::string line; count == 0 && std::getline(maps, line);)
    count = line.find(marker) == std::string::npos ? 0 : 1;
  std::error_code gone;
  for (std::filesystem::directory_iterator thread("/proc/" + pid + "/task", gone), end;
       thread != end; thread.increment(gone)) {
    std::ifstream children(thread->path() / "children");
    for (std::string child; children >> child;) count += CountContexts(child, marker);
  }
  return count;
}

// The nearest ancestor that runs another program than this process does.
std::string Starter() {
  const auto own = std::filesystem::read_symlink("/proc/self/exe");
  std::string pid = "self";
  for (std::error_code hidden;
       std::filesystem::read_symlink("/proc/" + pid + "/exe", hidden) == own;) {
    std::ifstream status("/proc/" + pid + "/status");
    for (std::string word; status >> word && word != "PPid:";) {
    }
    status >> pid;
  }
  return pid;
}

nvml::Result List(unsigned found, unsigned pid, unsigned* count, nvml::Process* processes) {
  const unsigned room = *count;
  *count = found;
  if (room < found) return nvml::kInsufficientSize;
  std::fill_n(processes, found, nvml::Process{.pid = pid});
  return nvml::kSuccess;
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

// None of the pids is a real one, as in a container. The daemon's workers count too.
nvml::Result nvmlDeviceGetComputeRunningProcesses_v3(nvml::Handle device, unsigned* count,
                                                     nvml::Process* processes) {
  const long long foreign = Setting("FAKE_CUDA_PROCESSES", 0);
  if (foreign < 0) return kNoPermission;
  const unsigned own = CountContexts(Starter(), ContextMarker(IndexOf(device)));
  return List(foreign + own + Has("foreign", device) + Has("idle", device), 1, count, processes);
}

nvml::Result nvmlDeviceGetGraphicsRunningProcesses_v3(nvml::Handle device, unsigned* count,
                                                      nvml::Process* processes) {
  return List(Has("desktop", device), 2, count, processes);
}

nvml::Result nvmlDeviceGetUtilizationRates(nvml::Handle device, nvml::Utilization* utilization) {
  const bool is_busy = Setting("FAKE_CUDA_PROCESSES", 0) > 0 || Has("foreign", device) != 0;
  *utilization = {.gpu = is_busy ? 100 : 3 * Has("desktop", device)};
  return nvml::kSuccess;
}

}  // extern "C"
}  // namespace gpubench::fake
