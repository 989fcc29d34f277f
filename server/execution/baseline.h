// What a run takes from other runs: the spec of one that it repeats, and its baseline.
#pragma once

#include <cstdint>

#include "server/access/caller.h"
#include "server/suite/planner.h"

namespace gpubench::execution {

// Replaces `spec` by that of the run that it repeats, and returns the id of the first such run.
std::int64_t Repeat(storage::Database& db, const access::Caller& caller, v1::RunSpec& spec);

// Resolves `spec.against`, and leaves the baseline's sources there if it has any.
v1::Baseline TakeBaseline(storage::Database& db, const access::Caller& caller,
                          const v1::Run& current, v1::RunSpec& spec);

// Adds what the plan of a paired run shows about its baseline.
void DescribePairing(const v1::RunSpec& spec, const suite::Plan& plan, v1::Baseline& baseline);

}  // namespace gpubench::execution
