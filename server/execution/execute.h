// Seeing one run through, group by group, on all of its devices that are free.
#pragma once

#include <stop_token>

#include "server/execution/group_runner.h"

namespace gpubench::execution {

// Returns when every group has been reported. Throws an Error with kCancelled when `stop` is
// requested, and any other for the daemon's own faults and for a run that passes the time limit.
void Execute(const Facilities& facilities, const Prepared& prepared, const Reporter& reporter,
             const std::stop_token& stop);

}  // namespace gpubench::execution
