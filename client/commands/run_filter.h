// The flags that choose among stored runs, for `runs` and `export`.
#pragma once

#include "client/commands/subcommand.h"
#include "gpubench/v1/service.pb.h"

namespace gpubench::client {

// They write to `request`.
FlagGroup FilterFlags(v1::ListRunsRequest& request);

}  // namespace gpubench::client
