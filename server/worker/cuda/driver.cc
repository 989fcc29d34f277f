#include "server/worker/cuda/driver.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "server/worker/base/visible.h"
#include "server/worker/cuda/toolkit.h"
#include "server/worker/device.h"

namespace gpubench::worker::cuda {
namespace {

struct Meaning {
  CUresult result;
  std::string_view words;
};

// The headers of CUDA 12.4 lack these two.
constexpr auto kContained = static_cast<CUresult>(226);
constexpr auto kTensorMemoryLeak = static_cast<CUresult>(721);

// After these, the context fails every call until the process ends.
constexpr auto kFaults = std::to_array<Meaning>({
    {kContained, "the GPU contained an error, such as a bad access to a peer's memory"},
    {CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel read or wrote an illegal address"},
    {CUDA_ERROR_LAUNCH_TIMEOUT, "a kernel ran longer than the display's watchdog allows"},
    {CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was destroyed, as cudaDeviceReset() does"},
    {CUDA_ERROR_ASSERT, "an assertion failed in a kernel"},
    {CUDA_ERROR_HARDWARE_STACK_ERROR, "a kernel overflowed or corrupted its stack"},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, "a kernel ran an illegal instruction"},
    {CUDA_ERROR_MISALIGNED_ADDRESS, "a kernel read or wrote a misaligned address"},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, "a kernel used an address of the wrong memory space"},
    {CUDA_ERROR_INVALID_PC, "a kernel jumped to an invalid address"},
    {CUDA_ERROR_LAUNCH_FAILED, "a kernel trapped, or went outside its shared memory"},
    {kTensorMemoryLeak, "a kernel ended without freeing its tensor memory"},
    {CUDA_ERROR_MPS_CLIENT_TERMINATED, "the MPS server ended this client"},
    {CUDA_ERROR_EXTERNAL_DEVICE, "a device that the GPU waited for reported an error"},
});

constexpr auto kRefusals = std::to_array<Meaning>({
    {CUDA_ERROR_OUT_OF_MEMORY, "the GPU has too little free memory"},
    {CUDA_ERROR_STUB_LIBRARY, "libcuda.so.1 is the toolkit's stub, which is only for linking"},
    {CUDA_ERROR_DEVICE_UNAVAILABLE, "the GPU is in exclusive mode and another process holds it"},
    {CUDA_ERROR_NO_DEVICE, "there is no GPU, or CUDA_VISIBLE_DEVICES hides them all"},
    {CUDA_ERROR_NO_BINARY_FOR_GPU, "the code was built for another architecture than this GPU's"},
    {CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the code comes from a newer toolkit than the driver's"},
    {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "a block needs more registers than a multiprocessor has"},
    {CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, "the grid's blocks cannot all be resident at once"},
    {CUDA_ERROR_SYSTEM_DRIVER_MISMATCH,
     "libcuda.so.1 and the kernel module are of different versions, as between an upgrade and the "
     "next reboot"},
    {CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "work on another stream was not joined to the given one"},
    {CUDA_ERROR_INVALID_CLUSTER_SIZE, "the GPU cannot form a cluster of this size"},
});

std::string_view Find(std::span<const Meaning> meanings, CUresult result) {
  const auto found = std::ranges::find(meanings, result, &Meaning::result);
  return found == meanings.end() ? "" : found->words;
}

bool initialised = false;
bool faulted = false;

Library LoadDriver() {
  try {
    return Library("libcuda.so.1");
  } catch (const Error& error) {
    throw Error(Code::kNotFound, "No NVIDIA driver was found ({}).", error.what());
  }
}

// The version is asked for first, since an old driver lacks some of the functions.
Driver Load() {
  const Library library = LoadDriver();
  int version = 0;
  library.Get<decltype(::cuDriverGetVersion)>("cuDriverGetVersion")(&version);
  // The toolkit's stub gives no version, and cuInit() names it.
  if (version != 0 && version < kOldestCuda) {
    throw Error(Code::kFailedPrecondition,
                "The NVIDIA driver supports CUDA {}, and gpubench needs {}. Upgrade the driver to "
                "release 550 or later.",
                VersionText(version), VersionText(kOldestCuda));
  }
  return {library};
}

Driver Start() {
  // A lazy load waits for running kernels, and a blocking launch for its own: both would wait for a
  // stream blocker that only this thread can release.
  if (!IsGuest()) {
    ::setenv("CUDA_MODULE_LOADING", LoadsLazily() ? "LAZY" : "EAGER", 1);
    ::unsetenv("CUDA_LAUNCH_BLOCKING");
  }
  Driver driver = Load();
  initialised = true;
  if (const CUresult result = driver.cuInit(0); result != CUDA_SUCCESS) {
    throw Error(Code::kUnavailable, "The NVIDIA driver does not start: {}. Check with nvidia-smi.",
                Explain(driver, result));
  }
  return driver;
}

}  // namespace

const Driver& Cuda() {
  static const Driver driver = Start();
  return driver;
}

int DriverCuda() {
  int version = 0;
  Check(Cuda().cuDriverGetVersion(&version), "read the driver's version");
  return version;
}

int Isolate(int ordinal) {
  if (initialised || IsGuest()) return ordinal;
  const std::string chosen = OnlyVisible(fmt::format("cuda:{}", ordinal));
  if (chosen.empty()) return ordinal;
  ::setenv("CUDA_VISIBLE_DEVICES", chosen.c_str(), 1);
  return 0;
}

std::string Explain(const Driver& driver, CUresult result) {
  const char* name = nullptr;
  // The stub library fails even this.
  const std::string code = driver.cuGetErrorName(result, &name) == CUDA_SUCCESS
                               ? name
                               : fmt::format("CUDA error {}", static_cast<int>(result));
  std::string_view words = Find(kFaults, result);
  if (words.empty()) words = Find(kRefusals, result);
  return words.empty() ? code : fmt::format("{} ({})", words, code);
}

CUresult UnlessFault(CUresult result) {
  if (result == CUDA_SUCCESS || Find(kFaults, result).empty()) return result;
  faulted = true;
  throw Failure(wire::Failure::KIND_FAULT,
                fmt::format("The GPU faulted: {}. To find where, use `gpubench run --sanitize`.",
                            Explain(Cuda(), result)));
}

void Check(CUresult result, std::string_view action) {
  if (UnlessFault(result) == CUDA_SUCCESS) return;
  throw Failure(wire::Failure::KIND_INTERNAL,
                fmt::format("Cannot {}: {}. Check the GPU with nvidia-smi.", action,
                            Explain(Cuda(), result)));
}

bool Faulted() { return faulted; }

}  // namespace gpubench::worker::cuda
