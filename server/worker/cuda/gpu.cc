#include "server/worker/cuda/gpu.h"

#include "server/worker/cuda/monitor.h"
#include "server/worker/cuda/own_kernels.h"
#include "server/worker/cuda/toolkit.h"

namespace gpubench::worker::cuda {
namespace {

CUdevice DeviceAt(int ordinal) {
  CUdevice device = 0;
  Check(Cuda().cuDeviceGet(&device, ordinal), "find the GPU");
  return device;
}

int AttributeOf(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  Check(Cuda().cuDeviceGetAttribute(&value, attribute, device), "read the GPU's attributes");
  return value;
}

// As NVML and nvidia-smi write it.
std::string UuidOf(CUdevice device, std::string_view model) {
  CUuuid uuid{};
  Check(Cuda().cuDeviceGetUuid_v2(&uuid, device), "read the GPU's UUID");
  std::string text = model.find(" MIG ") == std::string_view::npos ? "GPU" : "MIG";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

}  // namespace

v1::Device DescribeGpu(int ordinal) {
  const CUdevice device = DeviceAt(ordinal);
  std::array<char, 256> name{};
  Check(Cuda().cuDeviceGetName(name.data(), name.size() - 1, device), "read the GPU's name");
  std::size_t memory = 0;
  Check(Cuda().cuDeviceTotalMem(&memory, device), "read the GPU's memory size");

  v1::Device gpu;
  gpu.set_model(name.data());
  gpu.set_arch(fmt::format("sm_{}{}",
                           AttributeOf(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                           AttributeOf(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
  gpu.set_uuid(UuidOf(device, gpu.model()));
  gpu.set_driver(DriverRelease().value_or("CUDA " + VersionText(DriverCuda())));
  gpu.set_memory_bytes(memory);
  gpu.set_sms(AttributeOf(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  gpu.set_shared_bytes(AttributeOf(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
  gpu.set_l2_bytes(AttributeOf(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
  gpu.set_exclusive_process(AttributeOf(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) ==
                            CU_COMPUTEMODE_EXCLUSIVE_PROCESS);
  return gpu;
}

std::optional<DeviceMemory> TryAllocate(std::uint64_t bytes) {
  DeviceMemory memory;
  const CUresult result = Cuda().cuMemAlloc(memory.out(), bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return std::nullopt;
  Check(result, "allocate memory");
  return memory;
}

DeviceMemory Allocate(std::uint64_t bytes) {
  DeviceMemory memory;
  Check(Cuda().cuMemAlloc(memory.out(), bytes), "allocate the worker's own memory");
  return memory;
}

Stream CreateStream() {
  Stream stream;
  Check(Cuda().cuStreamCreate(stream.out(), CU_STREAM_DEFAULT), "create a stream");
  return stream;
}

void Synchronize() { Check(Cuda().cuCtxSynchronize(), "wait for the GPU"); }

Context::Context(int ordinal) : device_(DeviceAt(ordinal)) {
  CUcontext context = nullptr;
  Check(Cuda().cuDevicePrimaryCtxRetain(&context, device_), "open the GPU");
  Check(Cuda().cuCtxSetCurrent(context), "open the GPU");
}

Context::~Context() {
  if (!Faulted()) Cuda().cuDevicePrimaryCtxRelease(device_);
}

Gpu::Gpu(int ordinal)
    : context_(ordinal),
      description_(DescribeGpu(ordinal)),
      stream_(CreateStream()),
      kernels_(LoadOwnKernels(description_.arch())) {}

int Gpu::Attribute(CUdevice_attribute attribute) const {
  return AttributeOf(context_.device(), attribute);
}

void Gpu::LaunchWith(CUstream stream, const char* kernel, unsigned blocks, unsigned threads,
                     void** arguments) const {
  CUfunction function = nullptr;
  Check(Cuda().cuModuleGetFunction(&function, kernels_.get(), kernel),
        "find the worker's own kernel");
  const CUlaunchConfig config{.gridDimX = blocks,
                              .gridDimY = 1,
                              .gridDimZ = 1,
                              .blockDimX = threads,
                              .blockDimY = 1,
                              .blockDimZ = 1,
                              .hStream = stream};
  Check(Cuda().cuLaunchKernelEx(&config, function, arguments, nullptr),
        "launch the worker's own kernel");
}

}  // namespace gpubench::worker::cuda
