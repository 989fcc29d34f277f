// Descriptors for the Tensor Memory Accelerator.
#pragma once

#include <vector>

#include "server/worker/cuda/gpu.h"
#include "server/worker/device.h"

namespace gpubench::worker::cuda {

// As Device::EncodeTensorMap().
std::vector<std::byte> EncodeTensorMap(const Gpu& gpu, const wire::Argument::TensorMap& map,
                                       wire::Type type, Address address);

}  // namespace gpubench::worker::cuda
