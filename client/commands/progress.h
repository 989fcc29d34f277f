// Waiting for a run, in sight of the user.
#pragma once

#include "client/rpc/connection.h"

namespace gpubench::client {

// Follows the run to its end, with a bar on stderr if that is a terminal, and else plain lines.
v1::GetRunResponse FollowWithProgress(Connection& daemon, const v1::RunRef& ref);

}  // namespace gpubench::client
