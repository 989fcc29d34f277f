// The CUDA driver's functions, its errors in words, and owners for its handles.
#pragma once

#include <cuda.h>

#include <string>
#include <string_view>
#include <utility>

#include "server/worker/cuda/library.h"

namespace gpubench::worker::cuda {

// Every function here is one that the driver for CUDA 12.4 has.
struct Driver {
  Library library;

  GPUBENCH_IMPORT(cuInit);
  GPUBENCH_IMPORT(cuDriverGetVersion);
  GPUBENCH_IMPORT(cuGetErrorName);
  GPUBENCH_IMPORT(cuDeviceGetCount);
  GPUBENCH_IMPORT(cuDeviceGet);
  GPUBENCH_IMPORT(cuDeviceGetName);
  // Only this version tells MIG instances apart, and cuda.h chooses it only since CUDA 13.
  GPUBENCH_IMPORT(cuDeviceGetUuid_v2);
  GPUBENCH_IMPORT(cuDeviceGetAttribute);
  GPUBENCH_IMPORT(cuDeviceTotalMem);
  GPUBENCH_IMPORT(cuDevicePrimaryCtxRetain);
  GPUBENCH_IMPORT(cuDevicePrimaryCtxRelease);
  GPUBENCH_IMPORT(cuCtxSetCurrent);
  GPUBENCH_IMPORT(cuCtxSynchronize);
  GPUBENCH_IMPORT(cuCtxResetPersistingL2Cache);
  GPUBENCH_IMPORT(cuMemAlloc);
  GPUBENCH_IMPORT(cuMemFree);
  GPUBENCH_IMPORT(cuMemHostAlloc);
  GPUBENCH_IMPORT(cuMemHostGetDevicePointer);
  GPUBENCH_IMPORT(cuMemFreeHost);
  GPUBENCH_IMPORT(cuMemcpyHtoD);
  GPUBENCH_IMPORT(cuMemcpyDtoH);
  GPUBENCH_IMPORT(cuMemcpyDtoDAsync);
  GPUBENCH_IMPORT(cuModuleLoadData);
  GPUBENCH_IMPORT(cuModuleUnload);
  GPUBENCH_IMPORT(cuModuleGetFunction);
  GPUBENCH_IMPORT(cuModuleGetGlobal);
  GPUBENCH_IMPORT(cuFuncGetAttribute);
  GPUBENCH_IMPORT(cuFuncSetAttribute);
  GPUBENCH_IMPORT(cuFuncGetParamInfo);
  GPUBENCH_IMPORT(cuOccupancyMaxActiveClusters);
  GPUBENCH_IMPORT(cuOccupancyMaxActiveBlocksPerMultiprocessor);
  GPUBENCH_IMPORT(cuTensorMapEncodeTiled);
  GPUBENCH_IMPORT(cuLaunchKernelEx);
  GPUBENCH_IMPORT(cuStreamCreate);
  GPUBENCH_IMPORT(cuStreamDestroy);
  GPUBENCH_IMPORT(cuStreamSynchronize);
  GPUBENCH_IMPORT(cuStreamBeginCapture);
  GPUBENCH_IMPORT(cuStreamGetCaptureInfo_v3);
  GPUBENCH_IMPORT(cuStreamEndCapture);
  GPUBENCH_IMPORT(cuEventCreate);
  GPUBENCH_IMPORT(cuEventDestroy);
  GPUBENCH_IMPORT(cuEventRecordWithFlags);
  // Since 12.8, cuda.h renames this to a version that differs only in reporting fewer errors.
  decltype(&::cuEventElapsedTime) elapsed_time =
      library.Get<decltype(::cuEventElapsedTime)>("cuEventElapsedTime");
  GPUBENCH_IMPORT(cuGraphGetNodes);
  GPUBENCH_IMPORT(cuGraphDestroy);
  GPUBENCH_IMPORT(cuGraphInstantiate);
  GPUBENCH_IMPORT(cuGraphUpload);
  GPUBENCH_IMPORT(cuGraphLaunch);
  GPUBENCH_IMPORT(cuGraphExecDestroy);
  // Not every toolkit has cudaProfiler.h, which declares these two.
  CUresult (*cuProfilerStart)() = library.Get<CUresult()>("cuProfilerStart");
  CUresult (*cuProfilerStop)() = library.Get<CUresult()>("cuProfilerStop");
};

// The driver, loaded and initialised by the first call. Throws an Error that says why there is
// none.
const Driver& Cuda();

// The newest CUDA that the driver supports, such as 12040.
int DriverCuda();

// Hides every GPU but this one from the process, so that a launcher's cudaSetDevice(0) stays on the
// leased card. Returns the ordinal that the GPU has from now on, which is the same as before if the
// driver was initialised already.
int Isolate(int ordinal);

// Such as "the GPU is ... (CUDA_ERROR_DEVICE_UNAVAILABLE)".
std::string Explain(const Driver& driver, CUresult result);

// Throws a Failure unless `result` is success: KIND_FAULT for an error that ruins the context, and
// otherwise KIND_INTERNAL. `action` completes "Cannot ...".
void Check(CUresult result, std::string_view action);

// Throws as Check() does for a fault, which any call may report late. Returns any other result.
CUresult UnlessFault(CUresult result);

// Whether a fault has been seen. The driver must not be called again.
bool Faulted();

// Owns a handle, or nothing, and gives it back through the Driver's member `kRelease`.
template <typename Handle, auto kRelease>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ != Handle{} && !Faulted()) (Cuda().*kRelease)(handle_);
  }

  Handle get() const { return handle_; }
  // For the call that creates the handle.
  Handle* out() { return &handle_; }

 private:
  Handle handle_{};
};

using DeviceMemory = Owned<CUdeviceptr, &Driver::cuMemFree>;
using PinnedMemory = Owned<void*, &Driver::cuMemFreeHost>;
using Module = Owned<CUmodule, &Driver::cuModuleUnload>;
using Stream = Owned<CUstream, &Driver::cuStreamDestroy>;
using Event = Owned<CUevent, &Driver::cuEventDestroy>;
using Graph = Owned<CUgraph, &Driver::cuGraphDestroy>;
using GraphExec = Owned<CUgraphExec, &Driver::cuGraphExecDestroy>;

}  // namespace gpubench::worker::cuda
