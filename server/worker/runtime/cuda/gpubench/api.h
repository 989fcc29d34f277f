// The runtime API's device, streams and events.
#pragma once

#include "memory.h"

struct CUevent_st {
  long long nanoseconds;
};
using cudaEvent_t = CUevent_st*;

#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
enum : unsigned {
  cudaStreamDefault = 0,
  cudaStreamNonBlocking = 1,
  cudaEventDefault = 0,
  cudaEventBlockingSync = 1,
  cudaEventDisableTiming = 2,
};
enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout = 9,
};
enum cudaFuncCache {
  cudaFuncCachePreferNone,
  cudaFuncCachePreferShared,
  cudaFuncCachePreferL1,
  cudaFuncCachePreferEqual,
};
enum cudaSharedCarveout {
  cudaSharedmemCarveoutDefault = -1,
  cudaSharedmemCarveoutMaxL1 = 0,
  cudaSharedmemCarveoutMaxShared = 100,
};
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };

// What does not exist here, such as a memory clock, is zero.
struct cudaDeviceProp {
  // g++ 10 cannot make this struct from `{}` if a text stands here.
  char name[256] = {};
  size_t totalGlobalMem = 0;
  size_t totalConstMem = 64 << 10;
  size_t sharedMemPerBlock = gpubench::cpu::kDefaultSharedBytes;
  size_t sharedMemPerBlockOptin = gpubench::cpu::kMaxSharedBytes;
  size_t sharedMemPerMultiprocessor = gpubench::cpu::kMaxSharedBytes;
  int major = 8, minor = 0;
  int warpSize = gpubench::cpu::kWarpSize;
  int multiProcessorCount = gpubench::cpu::kMultiprocessors;
  int maxThreadsPerBlock = gpubench::cpu::kMaxBlockThreads;
  int maxThreadsPerMultiProcessor = gpubench::cpu::kMaxBlockThreads;
  int maxBlocksPerMultiProcessor = 1;
  int maxThreadsDim[3] = {1024, 1024, 64};
  int maxGridSize[3] = {0x7fffffff, 65535, 65535};
  int regsPerBlock = 65536, regsPerMultiprocessor = 65536;
  int clockRate = 1000000;
  int l2CacheSize = 0;
  int unifiedAddressing = 1, managedMemory = 1, canMapHostMemory = 1;
  int memoryClockRate = 0, memoryBusWidth = 0, cooperativeLaunch = 0, concurrentKernels = 0;
  int asyncEngineCount = 0, ECCEnabled = 0, integrated = 0, pciBusID = 0, pciDeviceID = 0;
};

#define GPUBENCH_ATTRIBUTES(X)                                    \
  X(MaxThreadsPerBlock, maxThreadsPerBlock)                       \
  X(MaxBlockDimX, maxThreadsDim[0])                               \
  X(MaxGridDimX, maxGridSize[0])                                  \
  X(MaxSharedMemoryPerBlock, sharedMemPerBlock)                   \
  X(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin)         \
  X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor) \
  X(WarpSize, warpSize)                                           \
  X(ClockRate, clockRate)                                         \
  X(MemoryClockRate, memoryClockRate)                             \
  X(GlobalMemoryBusWidth, memoryBusWidth)                         \
  X(MultiProcessorCount, multiProcessorCount)                     \
  X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)     \
  X(L2CacheSize, l2CacheSize)                                     \
  X(CooperativeLaunch, cooperativeLaunch)                         \
  X(ComputeCapabilityMajor, major)                                \
  X(ComputeCapabilityMinor, minor)
#define GPUBENCH_ENUMERATOR(attribute, field) cudaDevAttr##attribute,
#define GPUBENCH_VALUE(attribute, field) static_cast<int>(properties.field),

enum cudaDeviceAttr { GPUBENCH_ATTRIBUTES(GPUBENCH_ENUMERATOR) };

namespace gpubench::cpu {

template <typename T>
cudaError_t Give(T* out, T value) {
  *out = value;
  return cudaSuccess;
}

}  // namespace gpubench::cpu

inline cudaError_t cudaSetDevice(int device) {
  return device == 0 ? cudaSuccess : gpubench::cpu::Fail(cudaErrorInvalidDevice);
}
inline cudaError_t cudaGetDevice(int* device) { return gpubench::cpu::Give(device, 0); }
inline cudaError_t cudaGetDeviceCount(int* count) { return gpubench::cpu::Give(count, 1); }
inline cudaError_t cudaRuntimeGetVersion(int* version) {
  return gpubench::cpu::Give(version, CUDART_VERSION);
}
inline cudaError_t cudaDriverGetVersion(int* version) {
  return gpubench::cpu::Give(version, CUDA_VERSION);
}

inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {};
  __builtin_strcpy(properties->name, "gpubench cpu device");
  properties->totalGlobalMem = gpubench::cpu::machine->memory_bytes();
  properties->l2CacheSize = gpubench::cpu::machine->l2_bytes();
  return cudaSetDevice(device);
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp properties;
  const cudaError_t error = cudaGetDeviceProperties(&properties, device);
  const int values[] = {GPUBENCH_ATTRIBUTES(GPUBENCH_VALUE)};
  *value = values[attribute];
  return error;
}

inline cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  *available = gpubench::cpu::machine->available_bytes();
  return gpubench::cpu::Give(total, gpubench::cpu::machine->memory_bytes());
}

// The limit is the library's, not the one kernel's.
template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel*, cudaFuncAttribute attribute, int value) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  const unsigned bytes = value;
  if (bytes > gpubench::cpu::kMaxSharedBytes) return gpubench::cpu::Fail(cudaErrorInvalidValue);
  if (bytes > gpubench::cpu::allowed_shared_bytes) gpubench::cpu::allowed_shared_bytes = bytes;
  return cudaSuccess;
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int, size_t) {
  return gpubench::cpu::Give(blocks, 1);
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, Kernel, size_t = 0,
                                               int limit = 0) {
  *grid = gpubench::cpu::kMultiprocessors;
  return gpubench::cpu::Give(block, limit > 0 && limit < 256 ? limit : 256);
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return gpubench::cpu::Give(stream, cudaStreamPerThread);
}
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return cudaStreamCreate(stream);
}
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
  return cudaStreamCreate(stream);
}

inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned = 0) {
  return gpubench::cpu::Give(event, new CUevent_st());
}
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return cudaEventCreate(event);
}
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t = nullptr) {
  return gpubench::cpu::Give(&event->nanoseconds, gpubench::cpu::Nanoseconds());
}
inline cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return gpubench::cpu::Give(milliseconds, (end->nanoseconds - start->nanoseconds) * 1e-6f);
}
inline cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

// All work has ended before its call returns, and there is one kind of memory, so these have
// nothing left to do.
#define GPUBENCH_DONE(name, ...) \
  inline cudaError_t name(__VA_ARGS__) { return cudaSuccess; }
GPUBENCH_DONE(cudaDeviceSynchronize)
GPUBENCH_DONE(cudaDeviceReset)
GPUBENCH_DONE(cudaDeviceSetLimit, cudaLimit, size_t)
GPUBENCH_DONE(cudaDeviceSetCacheConfig, cudaFuncCache)
GPUBENCH_DONE(cudaStreamSynchronize, cudaStream_t)
GPUBENCH_DONE(cudaStreamQuery, cudaStream_t)
GPUBENCH_DONE(cudaStreamDestroy, cudaStream_t)
GPUBENCH_DONE(cudaStreamWaitEvent, cudaStream_t, cudaEvent_t, unsigned = 0)
GPUBENCH_DONE(cudaEventSynchronize, cudaEvent_t)
GPUBENCH_DONE(cudaEventQuery, cudaEvent_t)
GPUBENCH_DONE(cudaHostRegister, void*, size_t, unsigned)
GPUBENCH_DONE(cudaHostUnregister, void*)
GPUBENCH_DONE(cudaMemPrefetchAsync, const void*, size_t, int, cudaStream_t = nullptr)
GPUBENCH_DONE(cudaProfilerStart)
GPUBENCH_DONE(cudaProfilerStop)
template <typename Kernel>
GPUBENCH_DONE(cudaFuncSetCacheConfig, Kernel*, cudaFuncCache)
