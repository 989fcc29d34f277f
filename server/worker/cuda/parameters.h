// Whether a call's arguments fit a kernel. The driver copies as many bytes as the kernel takes from
// wherever it is pointed, so it would not notice.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "server/worker/cuda/driver.h"
#include "server/worker/device.h"

namespace gpubench::worker::cuda {

// The bytes of each parameter.
std::vector<std::size_t> ParameterSizes(CUfunction kernel);

// Throws KIND_MISMATCH, saying what to pass instead. Checks the count and the sizes, and the types
// too where the kernel's mangled `symbol` has them.
void CheckKernelArguments(const wire::Call& call, const std::string& symbol,
                          const std::vector<std::size_t>& sizes, const Bindings& bindings);

}  // namespace gpubench::worker::cuda
