// From the activities of one sample to its time.
#pragma once

#include <string>
#include <vector>

#include "server/worker/cuda/tracer.h"

namespace gpubench::worker::cuda {

// Removes the first activity of that name, one of the worker's own kernels, and returns it. Throws
// KIND_NO_TIMER if there is none, since the records are then going elsewhere.
Activity RemoveOwnKernel(std::vector<Activity>& trace, const std::string& name);

// The time from the first start to the last end, and that of each kernel. `trace` is not empty, and
// is in the order of its starts.
Sample SampleOfTrace(const std::vector<Activity>& trace);

}  // namespace gpubench::worker::cuda
