// The real library keeps an older interface under each of these names, so looking one up succeeds.
// This file must not include cuda.h, which would rename them.
#include <string>

namespace gpubench::fake {
void Violation(const std::string& text);
}

#define GPUBENCH_OLD(name)                                                          \
  extern "C" int name() {                                                           \
    gpubench::fake::Violation(#name ": an old version of the function was called"); \
    return 1;                                                                       \
  }

GPUBENCH_OLD(cuDeviceGetUuid)
GPUBENCH_OLD(cuDeviceTotalMem)
GPUBENCH_OLD(cuDevicePrimaryCtxRelease)
GPUBENCH_OLD(cuMemAlloc)
GPUBENCH_OLD(cuMemFree)
GPUBENCH_OLD(cuMemHostGetDevicePointer)
GPUBENCH_OLD(cuMemcpyHtoD)
GPUBENCH_OLD(cuMemcpyDtoH)
GPUBENCH_OLD(cuMemcpyDtoDAsync)
GPUBENCH_OLD(cuModuleGetGlobal)
GPUBENCH_OLD(cuStreamDestroy)
GPUBENCH_OLD(cuStreamBeginCapture)
GPUBENCH_OLD(cuEventDestroy)
GPUBENCH_OLD(cuStreamGetCaptureInfo)
GPUBENCH_OLD(cuGraphInstantiate)
