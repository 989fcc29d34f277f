// Where a run's CUDA Toolkit is looked for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "server/runs/context.h"

namespace gpubench::runs {

// The listed interpreters, and then the one on the daemon's PATH.
std::vector<std::string> PythonsOf(const std::map<std::string, std::string>& environments);

// For builds that run on the daemon's GPUs. `callers` may be null, and counts only on a private
// daemon.
wire::ToolkitSearch SearchForGpus(const Context& context, const v1::CallersToolkit* callers);

// For the builds of a run whose config has been placed.
wire::ToolkitSearch SearchFor(const Context& context, const v1::RunSpec& spec,
                              const v1::Device& device);

}  // namespace gpubench::runs
