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
  // The selection is `tuned`, and no winner fits. The first tuning stands in its place.
  bool lacks_winner = false;
  // As in Case.
  bool gives_speedups = false;
};

// A kernel at one shape, or a batch of its cases. At least one of them is reported.
struct OutlinedGroup {
  const KernelSpec* kernel;
  Point shape;
  std::vector<OutlinedCase> cases;
  // Counted from 1.
  std::uint32_t shard = 1;
};

// Every case whose `where` holds. For GOAL_TUNE a variant has only its first tuning, and for a
// selection that is `tuned` only its winner. Throws Error past kMaxCases.
std::vector<OutlinedGroup> Outline(const std::vector<SelectedKernel>& kernels,
                                   const v1::Selection& selection, const Target& target);

// Applies the selection's limits on shapes and tunings and its names of cases, splits large groups
// into batches, and deals them out to its shards.
std::vector<OutlinedGroup> Thin(std::vector<OutlinedGroup> groups, const v1::Selection& selection);

// Whether the group is of the selection's own shard.
inline bool IsInShard(const OutlinedGroup& group, const v1::Selection& selection) {
  return !selection.has_shard() || group.shard == selection.shard().index();
}

}  // namespace gpubench::suite
