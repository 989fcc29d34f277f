// From a worker's failure to a case's status and message.
#pragma once

#include <string>

#include "server/measure/case_state.h"
#include "server/pool/worker.h"

namespace gpubench::measure {

// `lateness` is the message for an outcome that timed out.
void EndCulprit(CaseState& culprit, const pool::Outcome& outcome, const std::string& lateness);

}  // namespace gpubench::measure
