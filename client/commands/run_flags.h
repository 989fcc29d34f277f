// The flags of `run` that fill its spec.
#pragma once

#include "client/commands/subcommand.h"
#include "gpubench/v1/run.pb.h"

namespace gpubench::client {

// Each writes to its argument. What only the suite or the daemon can judge is left to the daemon.
FlagGroup WhichFlags(v1::Selection& selection);
FlagGroup WhereAndHowFlags(v1::RunConfig& config);
FlagGroup GoalFlags(v1::RunConfig& config);

}  // namespace gpubench::client
