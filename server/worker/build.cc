#include "server/worker/build.h"

#include <re2/re2.h>

#include "server/worker/base/build_log.h"
#include "server/worker/base/siblings.h"

namespace gpubench::worker {
namespace {

constexpr std::size_t kMaxLogBytes = 64 << 10;

// The cpu device cannot tell a misspelt call of cuBLAS from a right one. NVIDIA's compiler can, if
// the host has it and all the headers.
void AskNvccAbout(wire::BuildSpec spec, const BlobReader& blobs, wire::BuildResult& refusal) {
  spec.set_arch("sm_90a");
  const wire::BuildResult opinion = CudaBackend().build(spec, blobs);
  // As nvcc and g++ print it. What the assembler or the linker says may be the host's fault.
  static const RE2 kErrorInSource(R"((?:\)|:\d+:\d+): error: )");
  if (opinion.outcome() == wire::BuildResult::OUTCOME_COMPILE_ERROR &&
      !opinion.may_need_compiler() && RE2::PartialMatch(opinion.log(), kErrorInSource) &&
      opinion.log().find("No such file") == std::string::npos)
    refusal = opinion;
}

void TidyLog(const wire::BuildSpec& spec, wire::BuildResult& result) {
  constexpr std::string_view kCut = "\n[The rest is cut off.]\n";
  std::string log = WithoutOwnCode(result.log(), spec);
  if (!result.log().ends_with('\n') && log.ends_with('\n')) log.pop_back();
  if (log.size() > kMaxLogBytes) log = log.substr(0, kMaxLogBytes - kCut.size()).append(kCut);
  result.set_log(log);
}

}  // namespace

Backend BackendFor(const std::string& name) { return name == "cpu" ? CpuBackend() : CudaBackend(); }

wire::BuildResult Build(const wire::BuildSpec& spec, const BlobReader& blobs) {
  const Seconds start = ProcessorTime();
  wire::BuildResult result = BackendFor(spec.arch()).build(spec, blobs);
  if (result.may_be_mistake() && spec.siblings().empty()) AskNvccAbout(spec, blobs, result);
  AddSharedSeconds(ProcessorTime() - start, result);
  TidyLog(spec, result);
  for (wire::BuildResult& sibling : *result.mutable_siblings()) TidyLog(spec, sibling);
  return result;
}

}  // namespace gpubench::worker
