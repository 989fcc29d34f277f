// The conditions of a measurement, and the warnings that they call for.
#pragma once

#include <span>

#include "gpubench/v1/run.pb.h"
#include "server/measure/case_state.h"
#include "server/pool/lease.h"

namespace gpubench::measure {

// For a case that was timed: adds clocks, throttling, other processes and outliers to its result.
void AddConditions(CaseState& state);

// Warns if the caller asked for a precision that the budget did not allow.
void WarnIfImprecise(CaseState& state, const v1::RunConfig& config);

// Warns if the case's outputs were compared with nothing, and says why.
void WarnIfUnchecked(CaseState& state, std::span<CaseState> cases);

// Warns if a foreign process held the GPU. The lease is asked too, since a command has no rounds of
// ours, and a sandbox may hide other processes from those.
void WarnIfShared(v1::CaseResult& result, const Record& record, const pool::Lease& lease);

void WarnIfTimedOnFreshValues(CaseState& state);

}  // namespace gpubench::measure
