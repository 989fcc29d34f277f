#include "server/worker/cpu/gpu_only.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace gpubench::worker {
namespace {

// Each of these lists holds the beginnings of names.
constexpr std::array kLibraries = {"cublas",   "cudnn",    "cufft", "curand",   "cusolver",
                                   "cusparse", "cutensor", "cupti", "nccl",     "npp",
                                   "nvrtc",    "nvshmem",  "nvml",  "nvidia-ml"};
constexpr std::array kHeaders = {"cub/",
                                 "cuda/",
                                 "cute/",
                                 "cutlass/",
                                 "thrust/",
                                 "nv/",
                                 "nvtx3/",
                                 "nvToolsExt",
                                 "crt/",
                                 "cooperative_groups/",
                                 "cuda_awbarrier",
                                 "cuda_pipeline",
                                 "cuda_fp4",
                                 "cuda_fp6",
                                 "cudaTypedefs",
                                 "cuda_occupancy",
                                 "cuda_gl_",
                                 "cuComplex",
                                 "texture_",
                                 "surface_",
                                 "sm_",
                                 "library_types"};
constexpr std::array kNames = {"CU_",
                               "CUDA_SUCCESS",
                               "CUcontext",
                               "CUdevice",
                               "CUfunction",
                               "CUmodule",
                               "CUresult",
                               "CUtensorMap",
                               "cuCtx",
                               "cuDevice",
                               "cuFunc",
                               "cuGet",
                               "cuInit",
                               "cuLaunch",
                               "cuMem",
                               "cuModule",
                               "cuStream",
                               "cuTensorMap",
                               "cudaAccessPolicy",
                               "cudaArray",
                               "cudaChannel",
                               "cudaCreate",
                               "cudaDevAttr",
                               "cudaFuncGet",
                               "cudaFuncAttributes",
                               "cudaGetDriverEntryPoint",
                               "cudaGraph",
                               "cudaGridDependency",
                               "cudaIpc",
                               "cudaLaunch",
                               "cudaMalloc3D",
                               "cudaMallocArray",
                               "cudaMemAdvise",
                               "cudaMemPool",
                               "cudaMemcpy3D",
                               "cudaPointer",
                               "cudaResource",
                               "cudaStreamAttr",
                               "cudaStreamBeginCapture",
                               "cudaStreamCapture",
                               "cudaSurface",
                               "cudaTexture",
                               "cudaTrigger",
                               "tex1D",
                               "tex2D",
                               "tex3D",
                               "surf1D",
                               "surf2D",
                               "surf3D",
                               "__cvta_",
                               "__pipeline_",
                               "__cluster",
                               "__nv_",
                               "__nvvm_",
                               "__isShared",
                               "__isGlobal",
                               "__vabs",
                               "__vadd",
                               "__vavg",
                               "__vcmp",
                               "__vi",
                               "__vmax",
                               "__vmin",
                               "__vneg",
                               "__vsad",
                               "__vset",
                               "__vsub",
                               "cluster_group",
                               "this_cluster",
                               "memcpy_async",
                               "labeled_partition",
                               "binary_partition",
                               "block_tile_memory"};

bool StartsWithAny(std::string_view name, const auto& beginnings) {
  return std::ranges::any_of(beginnings,
                             [&](const char* start) { return name.starts_with(start); });
}

// The text after the first `before`, up to the next of `ends`. Empty if there is no `before`.
std::string_view After(std::string_view text, std::string_view before, std::string_view ends) {
  const std::size_t at = text.find(before);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + before.size());
  return text.substr(0, text.find_first_of(ends));
}

bool Has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

std::string GpuOnlyInSpec(const wire::BuildSpec& spec) {
  if (spec.source().ends_with(".ptx")) return "PTX";
  if (spec.source().ends_with(".cubin")) return "a cubin";
  for (const std::string& library : spec.link()) {
    if (StartsWithAny(library, kLibraries)) return "the library " + library;
  }
  return "";
}

std::string GpuOnlyInLog(std::string_view log) {
  std::string feature(After(log, "undefined reference to `gpubench::needs_gpu::", "("));
  std::ranges::replace(feature, '_', ' ');
  if (!feature.empty()) return feature;

  std::string_view error = After(log, " error: ", "\n");
  // What g++ says first of a function whose parameter has an unknown type.
  if (error.ends_with("declared void")) {
    error = After(log.substr(error.data() - log.data()), " error: ", "\n");
  }
  if (error.ends_with("No such file or directory")) {
    const std::string header(error.substr(0, error.find(':')));
    return StartsWithAny(header, kHeaders) || StartsWithAny(header, kLibraries) ? "<" + header + ">"
                                                                                : "";
  }
  const std::string_view name = After(error, "'", "'");
  const bool unknown = Has(error, " declared") || Has(error, "does not name") ||
                       Has(error, "is not a member") || Has(error, "must be available");
  return unknown && StartsWithAny(name, kNames) ? std::string(name) : "";
}

}  // namespace gpubench::worker
