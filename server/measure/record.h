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

// Decides from its rounds so far whether the case's slow launches count in full. Throws StartAgain,
// once, when it finds that they do, since the rounds have to be sized for that.
void WeighTail(CaseState& state, std::span<CaseState> cases);

}  // namespace gpubench::measure
