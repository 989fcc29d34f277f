// Rates that no kernel can reach on a device. One that seems to has skipped work.
#pragma once

#include "server/measure/case_state.h"

namespace gpubench::measure {

// For a case that has its `time` and its conditions.
void WarnIfBeyondPeaks(CaseState& state, const Group& group, v1::Mode mode);

}  // namespace gpubench::measure
