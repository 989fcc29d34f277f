// Answers a request to compile.
#pragma once

#include "server/worker/device.h"

namespace gpubench::worker {

// Takes a device's id or an architecture.
Backend BackendFor(const std::string& name);

wire::BuildResult Build(const wire::BuildSpec& spec, const BlobReader& blobs);

}  // namespace gpubench::worker
