// Finds the commits at which cases have changed.
#pragma once

#include <string>

#include "client/bisect/commits.h"
#include "client/bisect/steps.h"

namespace gpubench::client {

// `good` is an ancestor of `bad`. Each step, and each case's culprits, are added to `found`
// at once, and so stay if `measure` throws. A commit is named only after it has been measured
// against its parent.
void Bisect(const Commits& commits, const std::string& good, const std::string& bad,
            const Measure& measure, v1::Bisection& found);

}  // namespace gpubench::client
