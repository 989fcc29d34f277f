#include "server/worker/cpu/compiler.h"

#include "proto/common/error.h"
#include "proto/common/process.h"
#include "proto/common/spawn.h"
#include "server/worker/base/host_compiler.h"
#include "server/worker/base/thunk.h"
#include "server/worker/cpu/gpu_only.h"
#include "server/worker/cpu/rewrite.h"

namespace gpubench::worker {
namespace {

// The toolkit's headers whose content is all in our cuda_runtime.h.
constexpr std::array kAliases = {"builtin_types.h",
                                 "cuda.h",
                                 "cuda_device_runtime_api.h",
                                 "cuda_profiler_api.h",
                                 "cuda_runtime_api.h",
                                 "device_atomic_functions.h",
                                 "device_functions.h",
                                 "device_launch_parameters.h",
                                 "driver_types.h",
                                 "host_defines.h",
                                 "math_functions.h",
                                 "vector_functions.h",
                                 "vector_types.h"};

// The flags under which g++ finds our CUDA headers. `folder` gets the aliases.
std::vector<std::string> HeaderFlags(const std::filesystem::path& folder) {
  for (const char* name : kAliases) WriteFile(folder / name, "#include <cuda_runtime.h>\n");
  return {"-DGPUBENCH_CPU", "-fno-canonical-system-headers",
          "-isystem",       RuntimeFolder() / "cuda",
          "-isystem",       folder};
}

wire::BuildResult Unsupported(const std::string& reason) {
  wire::BuildResult result;
  result.set_outcome(wire::BuildResult::OUTCOME_UNSUPPORTED);
  result.set_log(reason);
  return result;
}

wire::BuildResult NeedsGpu(const std::string& feature) {
  return Unsupported(
      fmt::format("It uses {}, which the cpu device cannot run. Run it on a GPU.", feature));
}

wire::BuildResult BuildCuda(const wire::BuildSpec& spec, const BlobReader& blobs) {
  const Workspace workspace(spec, blobs);
  const std::filesystem::path unit = workspace.Scratch("unit.ii");
  const std::filesystem::path object = workspace.Scratch("unit.o");
  const std::filesystem::path library = workspace.Scratch("library.so");
  wire::BuildResult result;
  result.set_compiler(HostCompilerName());
  const auto run = [&](std::initializer_list<std::vector<std::string>> parts) {
    std::vector<std::string> argv = HostCompileCommand(spec);
    for (const auto& part : parts) Extend(argv, part);
    const Workspace::Step step = workspace.Run(argv);
    result.set_log(workspace.Tidy(result.log() + step.log));
    return step.ok;
  };

  bool ok = run(
      {AppendThunk(spec, workspace),
       HeaderFlags(workspace.Scratch("aliases")),
       {"-D__CUDACC__", "-D__CUDA_ARCH__=800", "-include", RuntimeFolder() / "cuda/cuda_runtime.h"},
       {"-E", "-x", "c++", workspace.source(), "-o", unit}});
  if (ok) WriteFile(unit, RewriteCuda(ReadFile(unit)));
  // Kernels cast pointers freely, and a GPU faults on a misaligned one.
  ok = ok &&
       run({{"-fno-strict-aliasing", "-fsanitize=alignment", "-fno-sanitize-recover=alignment"},
            {"-fstack-clash-protection", "-fno-math-errno", "-Wno-attributes", "-Wno-psabi"},
            {"-c", unit, "-o", object}});
  ok = ok && run({{object, "-o", library}, HostLinkFlags(spec)});
  if (ok) *result.mutable_artifact() = ThunkArtifact(spec, library);
  if (!ok) result.set_outcome(wire::BuildResult::OUTCOME_COMPILE_ERROR);
  return result;
}

wire::BuildResult Build(wire::BuildSpec spec, const BlobReader& blobs) {
  // The headers hold all that there is of these.
  auto& link = *spec.mutable_link();
  const auto built_in = [](const std::string& name) {
    return name == "cuda" || name.starts_with("cudart");
  };
  link.erase(std::remove_if(link.begin(), link.end(), built_in), link.end());
  if (spec.kind() == wire::BuildSpec::KIND_KERNEL || spec.source().ends_with(".cu")) {
    return BuildCuda(spec, blobs);
  }
  const TempDir aliases;
  return BuildHostCxx(spec, blobs, HeaderFlags(aliases.path()));
}

}  // namespace

std::string CpuCompilerVersion() {
  try {
    const std::string text = Capture({.argv = {"g++", "--version"}}).out;
    return text.substr(0, text.find('\n'));
  } catch (const Error& error) {
    return error.what();
  }
}

wire::BuildResult BuildForCpu(const wire::BuildSpec& spec, const BlobReader& blobs) {
  if (const std::string feature = GpuOnlyInSpec(spec); !feature.empty()) return NeedsGpu(feature);
  wire::BuildResult result;
  if (!FindOnPath("g++").empty()) result = Build(spec, blobs);
  if (result.has_artifact()) return result;
  if (const std::string why = WhyNoHostCompiler(); !why.empty()) {
    result.set_outcome(wire::BuildResult::OUTCOME_NO_COMPILER);
    result.set_log("The cpu device cannot compile. " + why);
    return result;
  }
  const std::string feature = GpuOnlyInLog(result.log());
  if (feature.empty()) return result;
  // With its compiler named, the refusal is cached.
  wire::BuildResult refusal = NeedsGpu(feature);
  refusal.set_compiler(result.compiler());
  return refusal;
}

}  // namespace gpubench::worker
