// After the rounds: is a case's time that of computing the right answer, on values that are new to
// it?
#pragma once

#include "server/measure/round_loop.h"
#include "server/measure/timed_checks.h"

namespace gpubench::measure {

// Times and checks launches of the case on new values. It ends as a wrong result if one of those is
// wrong, and becomes suspect if they are slower than its rounds say.
void Audit(GroupWorkers& workers, TimedChecks& checks, CaseState& state);

}  // namespace gpubench::measure
