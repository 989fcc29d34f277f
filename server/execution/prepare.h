// From a spec as it was sent to a run that is ready to be queued.
#pragma once

#include <string>
#include <vector>

#include "gpubench/v1/run.pb.h"
#include "server/access/caller.h"
#include "server/runs/context.h"
#include "server/suite/planner.h"

namespace gpubench::runs {

struct Prepared {
  v1::Run run;
  // With the catalog, `repeat` and the baseline resolved, so that it means the same ever after.
  v1::RunSpec spec;
  suite::Plan plan;
  std::vector<std::string> device_ids;
  wire::ToolkitSearch toolkit_search;
  // The first position that neither the plan nor a stored result has.
  std::uint32_t free_position = 0;
};

// Checks everything that can be checked before building. Stores nothing; the run has no id yet.
Prepared Prepare(Context& context, const Caller& caller, v1::RunSpec spec);

// The same for a stored run that has not ended, without the groups that it has already stored.
Prepared PrepareRest(Context& context, const v1::Run& run);

}  // namespace gpubench::runs
