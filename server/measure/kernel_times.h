// What the kernel timer adds to a result.
#pragma once

#include "server/measure/case_state.h"

namespace gpubench::measure {

// Adds a metric for each kernel within the case's call, and that timer's warnings. The result has
// its `time`. With another timer, it adds nothing.
void AddKernelTimes(CaseState& state);

}  // namespace gpubench::measure
