// Running checked cases under NVIDIA's tools. Both throw Error if the tool is missing or broken.
#pragma once

#include "server/measure/group_workers.h"

namespace gpubench::measure {

// A case in which compute-sanitizer finds an error ends as a wrong result. One that had already
// failed its check gets the finding added to its message.
void Sanitize(GroupWorkers& workers);

// Each live case gets an Nsight Compute report, and the same as text in place of its log.
Profiles Profile(GroupWorkers& workers);

}  // namespace gpubench::measure
