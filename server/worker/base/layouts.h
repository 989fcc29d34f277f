// Reading back the types that the code of entries.h has described.
#pragma once

#include "server/worker/device.h"

namespace gpubench::worker {

// Fills the artifact's layouts from its image.
void ReadLayouts(const wire::BuildSpec& spec, wire::Artifact& artifact);

}  // namespace gpubench::worker
