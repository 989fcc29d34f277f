// Carries out a CommandRequest.
#pragma once

#include "server/worker/device.h"

namespace gpubench::worker {

wire::CommandReply RunCommands(const wire::CommandRequest& request, const BlobReader& blobs);

}  // namespace gpubench::worker
