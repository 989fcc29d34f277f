// The checks before and after timing. A case that fails one ends as a wrong result.
#pragma once

#include <functional>

#include "server/measure/group_workers.h"

namespace gpubench::measure {

// Checks each live case that has not passed yet, loaded alone, against its side's reference.
void CheckEachAlone(GroupWorkers& workers);

// Warns of each case whose outputs differ from its baseline's, where both take the same args.
void CompareSides(GroupWorkers& workers);

// Puts the loaded programs to work as timing did. Those that it leaves out are run once.
using Exercise = std::function<void(const CaseStates& loaded)>;

// Loads all live cases, exercises them on the first inputs, and then checks them on others. That
// catches one that remembers its answer, or goes wrong only when it is run again and again.
void CheckOnFreshInputs(GroupWorkers& workers, const Exercise& exercise);

}  // namespace gpubench::measure
