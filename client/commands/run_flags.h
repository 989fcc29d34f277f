// The flags of `run` that fill its spec.
#pragma once

#include "client/commands/subcommand.h"
#include "gpubench/v1/run.pb.h"

namespace gpubench::client {

// Each writes to its argument. What only the suite or the daemon can judge is left to the daemon.
FlagGroup WhichFlags(v1::Selection& selection);
FlagGroup WhereAndHowFlags(v1::RunConfig& config);
// Those of them that apply to a profile.
FlagGroup OneCaseFlags(v1::RunConfig& config, const std::string& default_device);
Flag ArchFlag(v1::RunConfig& config, std::string help);
FlagGroup GoalFlags(v1::RunConfig& config);
// What may differ when a run is measured again.
std::vector<Flag> RemeasureFlags(v1::RunConfig& config);

// Both throw an Error with kInvalidArgument.
void SetShard(const std::string& text, v1::Shard& shard);
v1::Mode ParseMode(const std::string& word);
v1::Timer ParseTimer(const std::string& word);

Flag EnvFlag(v1::RunSpec& spec);

// The argument that names one case.
Flag CaseFlag(v1::Selection& selection);

}  // namespace gpubench::client
