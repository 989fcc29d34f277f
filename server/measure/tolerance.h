// How closely an output must match the reference's.
#pragma once

#include "server/plan/plan.h"

namespace gpubench::measure {

// Fills in what the suite leaves open, from the output's type and the scale of the expected values.
// Leaves `buffer` unset.
wire::Comparison Resolve(const Tolerance& tolerance, wire::Type type,
                         const wire::Reduction& expected);

// Whether an output of zeros would pass, although the expected one is not zero.
bool ZerosWouldPass(const wire::Comparison& comparison, const wire::Reduction& expected);

}  // namespace gpubench::measure
