// Bringing a suite's files to the daemon.
#pragma once

#include "client/checkout/suite.h"
#include "client/rpc/connection.h"

namespace gpubench::client {

// Sends the contents that the daemon lacks, and gives the list of all the suite's files.
v1::Sources Upload(Connection& daemon, const Suite& suite);

}  // namespace gpubench::client
