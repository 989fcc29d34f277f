// Errors of the runtime API, and what a `<<<>>>` launch becomes.
#pragma once

#include "threads.h"

enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorNotReady = 600,
  cudaErrorIllegalAddress = 700,
  cudaErrorLaunchFailure = 719,
  cudaErrorNotSupported = 801,
  cudaErrorUnknown = 999,
};
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;
using CUstream = cudaStream_t;

namespace gpubench::cpu {

// More dynamic shared memory than this has to be asked for with cudaFuncSetAttribute.
constexpr unsigned kDefaultSharedBytes = 48 << 10;

inline cudaError_t last_error = cudaSuccess;
inline unsigned long allowed_shared_bytes = kDefaultSharedBytes;

inline cudaError_t Fail(cudaError_t error) { return last_error = error; }

// `kernel` calls the kernel with the arguments that it is given. The grid has ended on return.
template <typename Kernel>
class Launcher {
 public:
  Launcher(const char* name, Kernel kernel, dim3 grid, dim3 block, unsigned long shared_bytes = 0,
           cudaStream_t = nullptr)
      : kernel_(kernel),
        launch_{
            name, nullptr, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes} {}

  template <typename... Arguments>
  void operator()(Arguments... arguments) {
    if (machine == nullptr || launch_.shared_bytes > allowed_shared_bytes) {
      __builtin_printf("%s was not launched: %s.\n", launch_.name,
                       machine == nullptr ? "a static constructor cannot launch kernels here"
                                          : "its shared memory needs cudaFuncSetAttribute");
      Fail(cudaErrorInvalidValue);
      return;
    }
    auto thread = [&] { kernel_(arguments...); };
    void* const closure = &thread;
    launch_.module = gpubench_attach(machine);
    launch_.body = [](void* const* slot) { (*static_cast<decltype(thread)*>(*slot))(); };
    launch_.arguments = &closure;
    if (!machine->launch(launch_)) Fail(cudaErrorInvalidConfiguration);
  }

 private:
  Kernel kernel_;
  Launch launch_;
};

}  // namespace gpubench::cpu

inline cudaError_t cudaPeekAtLastError() { return gpubench::cpu::last_error; }

inline cudaError_t cudaGetLastError() {
  const cudaError_t error = gpubench::cpu::last_error;
  gpubench::cpu::last_error = cudaSuccess;
  return error;
}

inline const char* cudaGetErrorName(cudaError_t error) {
  switch (error) {
    case cudaSuccess:
      return "cudaSuccess";
    case cudaErrorInvalidValue:
      return "cudaErrorInvalidValue";
    case cudaErrorMemoryAllocation:
      return "cudaErrorMemoryAllocation";
    case cudaErrorInvalidConfiguration:
      return "cudaErrorInvalidConfiguration";
    case cudaErrorInvalidDevice:
      return "cudaErrorInvalidDevice";
    default:
      return "cudaErrorUnknown";
  }
}

inline const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }
