// Sees a run with GOAL_TUNE through: each search's trials, and then its confirmation.
#pragma once

#include "server/execution/group_runner.h"

namespace gpubench::execution {

// Goes on from the trials that are stored. Throws as GroupRunner does.
void Tune(const Prepared& prepared, unsigned compilers, GroupRunner& runner,
          const Reporter& reporter);

// How many trials the search may have at most.
std::uint32_t MostTrials(const v1::Search& search, const v1::TuneConfig& config);

}  // namespace gpubench::execution
