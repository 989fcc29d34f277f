// The cuda device.
#pragma once

#include <memory>
#include <string>

#include "server/worker/device.h"

namespace gpubench::worker::cuda {

// As Backend::open. The device may be used on the calling thread only.
std::unique_ptr<Device> Open(const std::string& id);

}  // namespace gpubench::worker::cuda
