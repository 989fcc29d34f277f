// How the machine code of a case has changed.
#pragma once

#include "gpubench/v1/diff.pb.h"

namespace gpubench::analysis {

// Fills the diff's `instructions`, if both results have theirs.
void CompareInstructions(const v1::CaseResult& baseline, const v1::CaseResult& current,
                         v1::CaseDiff& diff);

}  // namespace gpubench::analysis
