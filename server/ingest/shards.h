// The posts that together make a run.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "storage/runs.h"

namespace gpubench::ingest {

struct Assembly {
  // The numbers of the shards that are still to come.
  std::vector<std::uint32_t> missing;
  std::vector<v1::CaseResult> results;
  // The same shards have the same, whichever of them comes again.
  std::string identity;
};

// Puts `shard`, which `spec` came with, together with those of its family that are stored. Throws
// Error if they are of different devices, or share a case.
Assembly Assemble(storage::Database& db, const storage::Shard& shard, v1::PostSpec spec);

}  // namespace gpubench::ingest
