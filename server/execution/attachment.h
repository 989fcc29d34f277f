// RunSpec.attachment: a run whose cases a process of the caller's own runs.
#pragma once

#include "server/pool/lease.h"
#include "server/suite/planner.h"

namespace gpubench::execution {

// Throws an Error that says why the run cannot be attached, if it cannot. `is_local` says that the
// daemon is the caller's own, and that the device is on its machine.
pool::Attachment AttachmentOf(const v1::RunSpec& spec, const suite::Plan& plan,
                              const v1::Device& device, bool is_local);

}  // namespace gpubench::execution
