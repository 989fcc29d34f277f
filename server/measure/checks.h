// The checks of untimed runs. A case that fails one ends as a wrong result.
#pragma once

#include "server/measure/answers.h"

namespace gpubench::measure {

// Checks each live case that has not passed yet, loaded alone, against its side's reference.
void CheckEachAlone(GroupWorkers& workers, Answers& answers);

// Warns of each case whose outputs differ from its baseline's, where both take the same args.
void CompareSides(GroupWorkers& workers, const Answers& answers);

// Runs a case on the seeded inputs, and then checks it on others. That catches one that remembers
// its answer.
void CheckOnFreshInputs(GroupWorkers& workers, Answers& answers, CaseState& state);

// Ends the loaded program's case if it writes to an output within `patience` of returning, and
// then throws StartAgain.
void CheckForLateWrites(GroupWorkers& workers, std::uint32_t index, std::uint64_t seed,
                        Seconds patience);

// Likewise, with more patience, if such writes could be the cause of the inspection's fault.
void LookForLateWrites(GroupWorkers& workers, std::uint32_t index, const Inspection& inspection);

constexpr const char* kWrongOnFreshInputs =
    "It was right at first, but wrong when run again on other input values. Look for state that it "
    "keeps between launches, such as a cache that goes by addresses, or for a race.\n";

}  // namespace gpubench::measure
