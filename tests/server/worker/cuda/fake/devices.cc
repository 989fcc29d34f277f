// Starting the driver, describing GPUs, and the primary context.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <sstream>
#include <thread>
#include <utility>

#include "tests/server/worker/cuda/fake/state.h"

namespace gpubench::fake {
namespace {

std::vector<int> VisibleGpus() {
  std::vector<int> all(Setting("FAKE_CUDA_DEVICES", 1));
  std::ranges::generate(all, [next = 0]() mutable { return next++; });
  const char* chosen = std::getenv("CUDA_VISIBLE_DEVICES");
  if (chosen == nullptr) return all;
  std::vector<int> visible;
  std::istringstream entries(chosen);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const auto found = std::ranges::find_if(
        all, [&](int gpu) { return entry == std::to_string(gpu) || entry == UuidText(gpu); });
    if (found == all.end()) break;
    visible.push_back(*found);
  }
  return visible;
}

int IndexOf(CUdevice device) {
  if (device < 0 || device >= std::ssize(Now().gpus)) throw Refusal{CUDA_ERROR_INVALID_DEVICE};
  return Now().gpus[device];
}

int Attribute(CUdevice_attribute attribute) {
  const int arch = static_cast<int>(Setting("FAKE_CUDA_ARCH", 90));
  const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, arch / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, arch % 10},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, arch >= 90},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, Setting("FAKE_CUDA_COMPUTE_MODE", 0)},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, kMultiprocessors},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, kMaxSharedBytes},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 4 << 20},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1'000'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 4096},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 0x7fffffff},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64}};
  Require(values.contains(attribute), "the fake lacks attribute " + std::to_string(attribute));
  return values.at(attribute);
}

// The lock and the marker last until the process ends.
void Claim(int index) {
  if (!StateFile("broken", index).empty()) throw Refusal{CUDA_ERROR_ECC_UNCORRECTABLE};
  const std::string sole = StateFile("sole", index);
  if (!sole.empty() && ::flock(::open(sole.c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0)
    throw Refusal{CUDA_ERROR_DEVICE_UNAVAILABLE};
  const int marker = ::memfd_create(ContextMarker(index).c_str(), MFD_CLOEXEC);
  Require(::mmap(nullptr, 1, PROT_NONE, MAP_SHARED, marker, 0) != MAP_FAILED, "no marker");
  ::close(marker);
}

// Runs `body` for a call that names a device.
CUresult Ask(const char* name, CUdevice device, const std::function<void()>& body) {
  return Call(name, Needs::kDriver, [&] {
    IndexOf(device);
    body();
  });
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned Flags) {
  if (Flags != 0) Violation("cuInit: the flags must be 0");
  if (std::getenv("CUDA_LAUNCH_BLOCKING") != nullptr) {
    Violation("cuInit: CUDA_LAUNCH_BLOCKING would deadlock a stream blocker");
  }
  if (const auto error = Setting("FAKE_CUDA_INIT_ERROR", 0)) return static_cast<CUresult>(error);
  if (!Now().initialised) Now().gpus = VisibleGpus();
  Now().initialised = !Now().gpus.empty();
  return Now().initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* driverVersion) {
  *driverVersion = DriverVersion();
  return CUDA_SUCCESS;
}

// Like the stub library for most errors, so that both kinds of message are seen.
CUresult cuGetErrorName(CUresult error, const char** pStr) {
  *pStr = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : nullptr;
  return *pStr == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return Call(__func__, Needs::kDriver, [&] { *count = static_cast<int>(Now().gpus.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return Ask(__func__, ordinal, [&] { *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
  return Ask(__func__, dev, [&] { std::snprintf(name, len, "Fake GPU"); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice dev) {
  return Ask(__func__, dev, [&] {
    std::string digits = UuidText(IndexOf(dev)).substr(4);
    std::erase(digits, '-');
    for (std::size_t i = 0; i < 16; ++i) {
      uuid->bytes[i] = static_cast<char>(std::stoi(digits.substr(2 * i, 2), nullptr, 16));
    }
  });
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  return Ask(__func__, dev, [&] { *pi = Attribute(attrib); });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice dev) {
  return Ask(__func__, dev, [&] { *bytes = Setting("FAKE_CUDA_MEMORY", 2LL << 30); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
  static CUctx_st primary;
  return Ask(__func__, dev, [&] {
    if (Setting("FAKE_CUDA_EXCLUSIVE", 0) != 0) throw Refusal{CUDA_ERROR_DEVICE_UNAVAILABLE};
    if (Now().retained == 0) Claim(IndexOf(dev));
    Trace("open " + UuidText(IndexOf(dev)) + " as " + std::to_string(dev));
    ++Now().retained;
    *pctx = &primary;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  return Ask(__func__, dev, [] {
    State& state = Now();
    Require(state.retained > 0, "the context is not retained", CUDA_ERROR_INVALID_CONTEXT);
    if (--state.retained > 0) return;
    state.memory.ReportLeaks();
    state.pinned.ReportLeaks();
    state.modules.ReportLeaks();
    state.streams.ReportLeaks();
    state.events.ReportLeaks();
    state.graphs.ReportLeaks();
    state.executables.ReportLeaks();
  });
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  return Call(__func__, Needs::kDriver, [&] { CurrentContext() = ctx; });
}

CUresult cuCtxSynchronize() {
  return Call(__func__, Needs::kIdle, [] {
    const std::chrono::duration<double, std::nano> left(std::exchange(Now().nanoseconds_beside, 0));
    std::this_thread::sleep_for(std::chrono::floor<std::chrono::milliseconds>(left));
  });
}

CUresult cuCtxResetPersistingL2Cache() {
  return Call(__func__, Needs::kIdle, [] {
    if (Setting("FAKE_CUDA_ARCH", 90) < 80) throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
    Trace("reset L2");
  });
}

}  // extern "C"
}  // namespace gpubench::fake
