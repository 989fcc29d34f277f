// The conditions of a measurement, and the warnings that they call for.
#pragma once

#include <span>

#include "gpubench/v1/run.pb.h"
#include "server/measure/contestant.h"

namespace gpubench::measure {

// For a case that was timed: adds clocks, throttling, other processes and outliers to its result.
void AddConditions(Contestant& contestant);

// Warns if the caller asked for a precision that the budget did not allow.
void WarnIfImprecise(Contestant& contestant, const v1::RunConfig& config);

// Warns if the case's outputs were compared with nothing, and says why.
void WarnIfUnchecked(Contestant& contestant, std::span<const Contestant> field);

// For results whose GPU was occupied when its lease began. Those whose own samples saw that have a
// warning already, but a command has no samples of ours, and a sandbox may hide other processes.
void WarnOfForeignProcess(std::vector<v1::CaseResult>& results);

}  // namespace gpubench::measure
