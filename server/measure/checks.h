// The checks before and after timing. A case that fails one ends as a wrong result.
#pragma once

#include <functional>

#include "server/measure/bench.h"

namespace gpubench::measure {

// Checks each live case that has not passed yet, loaded alone, against its side's reference.
void CheckEachAlone(Bench& bench);

// Warns of each case whose outputs differ from its baseline's, where both take the same args.
void CompareSides(Bench& bench);

// Puts the loaded programs to work as timing did. Those that it leaves out are run once.
using Exercise = std::function<void(const Contestants& loaded)>;

// Loads all live cases, exercises them on the first inputs, and then checks them on others. That
// catches one that remembers its answer, or goes wrong only when it is run again and again.
void CheckOnFreshInputs(Bench& bench, const Exercise& exercise);

}  // namespace gpubench::measure
