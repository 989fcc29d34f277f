#include "server/worker/cuda/monitor.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>
#include <vector>

#include "server/worker/cuda/library.h"

namespace gpubench::worker::cuda {
namespace {

constexpr auto kReasons = std::to_array<std::pair<unsigned long long, const char*>>({
    {nvml::kPowerCap, "power_cap"},
    {nvml::kHardwareSlowdown, "hardware_slowdown"},
    {nvml::kSoftwareThermal | nvml::kHardwareThermal, "thermal"},
    {nvml::kPowerBrake, "power_brake"},
});

struct NvmlApi {
  nvml::GetDriverVersion* driver_version = nullptr;
  nvml::GetHandle* handle = nullptr;
  nvml::GetMinorNumber* minor_number = nullptr;
  nvml::GetReasons* reasons = nullptr;
  nvml::GetUtilization* utilization = nullptr;
  nvml::GetProcesses* computing = nullptr;
  nvml::GetProcesses* drawing = nullptr;
};

NvmlApi LoadNvml() {
  try {
    const Library library("libnvidia-ml.so.1");
    if (library.Get<nvml::Init>("nvmlInit_v2")() != nvml::kSuccess) return {};
    auto* reasons = library.Find<nvml::GetReasons>("nvmlDeviceGetCurrentClocksEventReasons");
    return {
        .driver_version = library.Find<nvml::GetDriverVersion>("nvmlSystemGetDriverVersion"),
        .handle = library.Find<nvml::GetHandle>("nvmlDeviceGetHandleByUUID"),
        .minor_number = library.Find<nvml::GetMinorNumber>("nvmlDeviceGetMinorNumber"),
        .reasons = reasons != nullptr ? reasons
                                      : library.Find<nvml::GetReasons>(
                                            "nvmlDeviceGetCurrentClocksThrottleReasons"),
        .utilization = library.Find<nvml::GetUtilization>("nvmlDeviceGetUtilizationRates"),
        .computing = library.Find<nvml::GetProcesses>("nvmlDeviceGetComputeRunningProcesses_v3"),
        .drawing = library.Find<nvml::GetProcesses>("nvmlDeviceGetGraphicsRunningProcesses_v3")};
  } catch (const Error&) {
    return {};
  }
}

const NvmlApi& Nvml() {
  static const NvmlApi api = LoadNvml();
  return api;
}

// Empty if NVML does not tell.
std::optional<std::vector<nvml::Process>> ListProcesses(nvml::GetProcesses* list,
                                                        nvml::Handle device) {
  if (device == nullptr || list == nullptr) return std::nullopt;
  for (unsigned count : {64U, 4096U}) {
    std::vector<nvml::Process> processes(count);
    const nvml::Result result = list(device, &count, processes.data());
    processes.resize(count);
    if (result == nvml::kSuccess) return processes;
    if (result != nvml::kInsufficientSize) break;
  }
  return std::nullopt;
}

// Linux gives the first pid namespace a fixed number.
bool SeesAllProcesses() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/ns/pid", unknown) == "pid:[4026531836]";
}

}  // namespace

std::optional<std::string> DriverRelease() {
  std::array<char, 80> text{};
  if (Nvml().driver_version == nullptr ||
      Nvml().driver_version(text.data(), text.size()) != nvml::kSuccess) {
    return std::nullopt;
  }
  return text.data();
}

Monitor::Monitor(const std::string& uuid) {
  if (Nvml().handle == nullptr || Nvml().handle(uuid.c_str(), &device_) != nvml::kSuccess) {
    device_ = nullptr;
  }
}

wire::CensusReply Monitor::TakeCensus() const {
  wire::CensusReply census;
  const auto computing = ListProcesses(Nvml().computing, device_);
  if (!computing) return census;
  census.set_processes(computing->size());
  census.set_is_partial(!SeesAllProcesses());
  if (const auto drawing = ListProcesses(Nvml().drawing, device_)) {
    census.set_graphics_processes(std::ranges::count_if(*drawing, [&](const nvml::Process& one) {
      return std::ranges::count(*computing, one.pid, &nvml::Process::pid) == 0;
    }));
  }
  nvml::Utilization utilization{};
  if (Nvml().utilization != nullptr && Nvml().utilization(device_, &utilization) == nvml::kSuccess)
    census.set_busy_percent(utilization.gpu);
  return census;
}

std::optional<std::string> Monitor::DeviceFile() const {
  if (std::filesystem::exists("/dev/dxg")) return "/dev/dxg";
  unsigned number = 0;
  if (device_ == nullptr || Nvml().minor_number == nullptr ||
      Nvml().minor_number(device_, &number) != nvml::kSuccess) {
    return std::nullopt;
  }
  return fmt::format("/dev/nvidia{}", number);
}

void Monitor::Observe(wire::DeviceState& state) const {
  if (device_ == nullptr) return;
  unsigned long long reasons = 0;
  if (Nvml().reasons != nullptr && Nvml().reasons(device_, &reasons) == nvml::kSuccess) {
    for (const auto& [bits, word] : kReasons) {
      if ((reasons & bits) != 0 && std::ranges::count(state.throttle_reasons(), word) == 0) {
        state.add_throttle_reasons(word);
      }
    }
  }
}

}  // namespace gpubench::worker::cuda
