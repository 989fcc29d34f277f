// Which cases a selection has, before any of them is made.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/suite/planner.h"
#include "server/suite/selection.h"

namespace gpubench::suite {

// A variant at one tuning.
struct OutlinedCase {
  const VariantSpec* variant;
  Point tuning;
  std::string name;
  bool reported;
  std::optional<int> reference_rank;
};

// A kernel at one shape. At least one of its cases is reported.
struct OutlinedGroup {
  const KernelSpec* kernel;
  Point shape;
  std::vector<OutlinedCase> cases;
};

// Every case whose `where` holds. Throws Error past kMaxCases.
std::vector<OutlinedGroup> Outline(const std::vector<SelectedKernel>& kernels,
                                   const v1::Device& device);

// Applies the selection's limits on shapes and tunings, and then its shard.
std::vector<OutlinedGroup> Thin(std::vector<OutlinedGroup> groups, const v1::Selection& selection);

// The shard, counted from 1, of the group at that place. Dealing the groups out in turn gives each
// shard its share of every kernel's large shapes.
inline std::uint32_t ShardOf(std::size_t group, std::uint32_t shards) { return group % shards + 1; }

}  // namespace gpubench::suite
