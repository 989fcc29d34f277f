// The worker's own kernels, which fill, compare, flush and time. They are built with gpubench, into
// share/gpubench/cubins, so that a host needs no compiler for them.
#pragma once

#include <string>

#include "server/worker/cuda/driver.h"

namespace gpubench::worker::cuda {

// Loads the cubin for the GPU's generation into the current context. Where the driver cannot use
// that, it is given PTX, which any driver from CUDA 12.4 on compiles for any GPU from sm_60 on.
Module LoadOwnKernels(const std::string& arch);

}  // namespace gpubench::worker::cuda
