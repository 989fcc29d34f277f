// Sending result files to the daemon.
#pragma once

#include <string>
#include <vector>

#include "client/rpc/connection.h"

namespace gpubench::client {

// Makes one run, however often the files have to be sent. The path "-" is stdin.
v1::PostRunResponse Post(Connection& daemon, const v1::PostSpec& spec,
                         const std::vector<std::string>& paths);

}  // namespace gpubench::client
