// Builds for the cpu device.
#pragma once

#include <string>

#include "server/worker/device.h"

namespace gpubench::worker {

// g++'s own account of its version, or that it is missing.
std::string CpuCompilerVersion();

// As Backend::build. CUDA C++ is preprocessed, rewritten and then compiled against runtime/cuda/.
wire::BuildResult BuildForCpu(const wire::BuildSpec& spec, const BlobReader& blobs);

}  // namespace gpubench::worker
