// The cuda device's entry points.
#include "server/worker/cuda/build.h"
#include "server/worker/cuda/describe.h"
#include "server/worker/cuda/monitor.h"
#include "server/worker/cuda/open.h"
#include "server/worker/cuda/toolkit.h"

namespace gpubench::worker {

Backend CudaBackend() {
  return {.describe = cuda::Describe, .build = cuda::Build, .open = cuda::Open};
}

wire::CensusReply TakeCensus(const std::string& uuid) { return cuda::Monitor(uuid).TakeCensus(); }

std::string CudaTool(const std::string& name) { return cuda::FindProgram(name); }

}  // namespace gpubench::worker
