// The method for code that workers load: check, warm up, sample in turn, stop, and check again.
#pragma once

#include "server/measure/case_state.h"

namespace gpubench::measure {

Results MeasureInWorkers(const GroupContext& context);

// The results of the reported cases. Those that are still live are ok.
Results CollectResults(const Group& group, std::span<CaseState> cases);

}  // namespace gpubench::measure
