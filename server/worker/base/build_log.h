// Keeping the code of entries.h out of what a user reads.
#pragma once

#include <string>

#include "server/worker/device.h"

namespace gpubench::worker {

// A compiler's log without what it says of that code. An entry that names no one function is
// explained instead.
std::string WithoutOwnCode(const std::string& log, const wire::BuildSpec& spec);

}  // namespace gpubench::worker
