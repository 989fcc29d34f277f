// A CUDA graph that the driver captures, for code that needs no framework's help with that.
#pragma once

#include <memory>

#include "server/worker/cuda/driver.h"
#include "server/worker/device.h"

namespace gpubench::worker::cuda {

// `name` is the captured program's, for messages.
std::unique_ptr<Replayable> MakeDriverGraph(std::string name, CUstream stream);

// The failure of a program that no graph can hold.
Failure CannotCapture(const std::string& name, const std::string& reason);

}  // namespace gpubench::worker::cuda
