// Says when passing a check proves little.
#pragma once

#include <string>

#include "server/measure/case_state.h"

namespace gpubench::measure {

// How a kernel that computes nothing could pass as this output; empty if it could not.
// `passing_input` is as in wire::BufferReport.
std::string WeaknessOf(const std::string& output, const wire::Reduction& expected,
                       const wire::Comparison& comparison, const std::string& passing_input);

// For a case that has passed all its checks. `is_repeatable` says whether its reference gives the
// same outputs each time.
void WarnIfWeaklyChecked(CaseState& state, const Group& group, bool is_repeatable);

// Whether another seed gives it other inputs. Known once it has been checked on those.
bool HasFreshValues(const CaseState& state, const Group& group);

}  // namespace gpubench::measure
