// Building for a GPU, which needs the toolkit but neither a driver nor a GPU.
#pragma once

#include "server/worker/device.h"

namespace gpubench::worker::cuda {

// As Backend::build.
wire::BuildResult Build(const wire::BuildSpec& spec, const BlobReader& blobs);

}  // namespace gpubench::worker::cuda
