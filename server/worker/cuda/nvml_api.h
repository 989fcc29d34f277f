// The little of NVML that is used. A toolkit need not have nvml.h.
#pragma once

namespace gpubench::worker::cuda::nvml {

using Result = int;
constexpr Result kSuccess = 0;
constexpr Result kInsufficientSize = 7;

using Handle = struct OpaqueDevice*;

struct Process {
  unsigned pid;
  unsigned long long used_memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

// In percent of the last sampling period.
struct Utilization {
  unsigned gpu;
  unsigned memory;
};

// Why the clocks are held down.
constexpr unsigned long long kPowerCap = 0x4;
constexpr unsigned long long kHardwareSlowdown = 0x8;
constexpr unsigned long long kSoftwareThermal = 0x20;
constexpr unsigned long long kHardwareThermal = 0x40;
constexpr unsigned long long kPowerBrake = 0x80;

// nvmlInit_v2
using Init = Result();
// nvmlSystemGetDriverVersion
using GetDriverVersion = Result(char* text, unsigned size);
// nvmlDeviceGetHandleByUUID
using GetHandle = Result(const char* uuid, Handle* device);
// nvmlDeviceGetMinorNumber
using GetMinorNumber = Result(Handle device, unsigned* number);
// nvmlDeviceGetCurrentClocksEventReasons, once nvmlDeviceGetCurrentClocksThrottleReasons
using GetReasons = Result(Handle device, unsigned long long* reasons);
// nvmlDeviceGetUtilizationRates
using GetUtilization = Result(Handle device, Utilization* utilization);
// nvmlDeviceGetComputeRunningProcesses_v3 and nvmlDeviceGetGraphicsRunningProcesses_v3
using GetProcesses = Result(Handle device, unsigned* count, Process* processes);

}  // namespace gpubench::worker::cuda::nvml
