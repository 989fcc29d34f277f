// Sorting a round's samples into the records of the cases that took them.
#pragma once

#include "server/measure/case_state.h"

namespace gpubench::measure {

// Makes `turn` end with a summary of each output that the case's signals read.
void AskForSignalOutputs(const CaseState& state, const Group& group,
                         wire::SampleRequest::Turn& turn);

// Adds a round to the record of each of `loaded`, all of which took turns in `request`.
void RecordRound(const wire::SampleRequest& request, const wire::SampleReply& reply,
                 const CaseStates& loaded, const Group& group, const v1::Calibration& calibration);

// If its rounds so far show slow launches of its own, makes those count in full. Throws StartAgain
// then, since the rounds have to be sized for that.
void LookForTail(CaseState& state, std::span<CaseState> cases);

}  // namespace gpubench::measure
