// The cuda device of a build that had no CUDA Toolkit.
#include "proto/common/findings.h"
#include "server/worker/device.h"

namespace gpubench::worker {
namespace {

constexpr const char* kReason =
    "This gpubench was built without the CUDA Toolkit, so it has only the cpu device. To use a "
    "GPU, install the wheel, or run `GPUBENCH_FETCH_CUDA=1 deploy/setup.sh` in the checkout.";

void Describe(const wire::DescribeRequest& request, wire::DescribeReply& reply) {
  if (request.diagnose()) {
    *reply.add_findings() = Note(request.compilers_only() ? "toolkit" : "driver", kReason,
                                 "GPUBENCH_FETCH_CUDA=1 deploy/setup.sh");
  }
  reply.add_notices(kReason);
  reply.set_no_cuda_compiler(kReason);
}

wire::BuildResult Build(const wire::BuildSpec& /*spec*/, const BlobReader& /*blobs*/) {
  wire::BuildResult result;
  result.set_outcome(wire::BuildResult::OUTCOME_NO_COMPILER);
  result.set_log(kReason);
  return result;
}

std::unique_ptr<Device> Open(const std::string& /*id*/) {
  throw Failure(wire::Failure::KIND_INTERNAL, kReason);
}

}  // namespace

Backend CudaBackend() { return {.describe = Describe, .build = Build, .open = Open}; }

wire::CensusReply TakeCensus(const std::string& /*uuid*/) { return {}; }

wire::DisassembleReply Disassemble(const wire::DisassembleRequest& /*request*/) {
  throw Failure(wire::Failure::KIND_UNSUPPORTED, kReason);
}

std::string CudaTool(const std::string& /*name*/) {
  throw Failure(wire::Failure::KIND_INTERNAL, kReason);
}

}  // namespace gpubench::worker
