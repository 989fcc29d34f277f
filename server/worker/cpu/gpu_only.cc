#include "server/worker/cpu/gpu_only.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <ranges>

namespace gpubench::worker {
namespace {

// Each of these lists holds the beginnings of names.
constexpr std::array kLibraries = {"cublas",   "cudnn",     "cufft", "curand",    "cusolver",
                                   "cusparse", "cutensor",  "cupti", "nccl",      "npp",
                                   "nvrtc",    "nvshmem",   "nvml",  "nvidia-ml", "nvjpeg",
                                   "nvtx",     "nvToolsExt"};
constexpr std::array kHeaders = {"cub/",           "cuda/",         "cute/",
                                 "cutlass/",       "thrust/",       "nv/",
                                 "torch/",         "ATen/",         "c10/",
                                 "pybind11/",      "crt/",          "cooperative_groups/",
                                 "cuda_awbarrier", "cuda_pipeline", "cuda_fp4",
                                 "cuda_fp6",       "cudaTypedefs",  "cuda_occupancy",
                                 "cuda_gl_",       "cuComplex",     "texture_",
                                 "surface_",       "sm_",           "library_types"};
// Those of cuda.h.
constexpr std::array kDriverNames = {"CU_",        "CUDA_SUCCESS", "CUcontext", "CUdevice",
                                     "CUfunction", "CUmodule",     "CUresult",  "CUdeviceptr",
                                     "cuuint",     "CUtensorMap",  "cuCtx",     "cuDevice",
                                     "cuFunc",     "cuGet",        "cuInit",    "cuLaunch",
                                     "cuMem",      "cuModule",     "cuStream",  "cuTensorMap"};
// Those that the libraries bring besides their own prefixes.
constexpr std::array kLibraryNames = {
    "CUB_",           "CUTE_",           "CUTLASS_", "THRUST_", "TORCH_",       "AT_",
    "C10_",           "PYBIND11_",       "CUDA_R_",  "CUDA_C_", "cudaDataType", "cuComplex",
    "cuFloatComplex", "cuDoubleComplex", "make_cu",  "PFN_cu"};
constexpr std::array kNamespaces = {"cub",   "cuda",  "cute", "cutlass", "thrust",  "nv",
                                    "nvtx3", "torch", "at",   "c10",     "pybind11"};
constexpr std::array kNames = {"cudaAccessPolicy",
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

bool StartsWithLibrary(std::string_view name) {
  return std::ranges::any_of(kLibraries,
                             [&](const char* start) { return boost::istarts_with(name, start); });
}

}  // namespace

bool IsGpuLibrary(std::string_view name) {
  return StartsWithAny(name, kLibraries) || name == "cuda" ||
         StartsWithAny(name, std::array{"cudart", "cudadevrt", "torch", "c10"});
}

bool IsGpuHeader(std::string_view name) {
  return StartsWithAny(name, kHeaders) || StartsWithAny(name, kLibraries);
}

std::string GpuOnlyInLinkLog(const std::string& log) {
  static const RE2 kUndefined("undefined reference to `([^('\n]*)");
  constexpr std::string_view kOwn = "gpubench::needs_gpu::";
  std::string feature;
  re2::StringPiece rest(log);
  for (std::string name; RE2::FindAndConsume(&rest, kUndefined, &name);) {
    if (name.starts_with(kOwn)) {
      name.erase(0, kOwn.size());
      std::ranges::replace(name, '_', ' ');
    } else if (name.starts_with("gpubench_left_out_")) {
      continue;
    } else if (!StartsWithLibrary(name)) {
      return "";
    }
    if (feature.empty()) feature = name;
  }
  return feature;
}

bool Lacks::IsGpuOnly(std::string_view name) const {
  if (!MissingHeaderOf(name).empty()) return false;
  return StartsWithAny(name, kNames) || StartsWithAny(name, kDriverNames) ||
         IsOfLibrary(name, "::");
}

bool Lacks::IsOfLibrary(std::string_view word, std::string_view next) const {
  return has_stand_ins &&
         (StartsWithLibrary(word) || StartsWithAny(word, kLibraryNames) ||
          ((next == "::" || next == ";") && std::ranges::count(kNamespaces, word) > 0));
}

bool Lacks::MayBeLacking(std::string_view name, std::string_view message) const {
  static const RE2 kOfCuda(R"('(?:cuda|CUDA|__|texture|surface))");
  return (has_stand_ins && !name.empty()) || RE2::PartialMatch(std::string(message), kOfCuda);
}

std::string Lacks::MissingHeaderOf(std::string_view name) const {
  // The libraries' headers include these.
  if (has_stand_ins) return "";
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  const auto lacks = [&](std::initializer_list<const char*> any) {
    const bool is_there =
        std::ranges::any_of(any, [&](const char* one) { return included.contains(one); });
    return is_there ? "" : *any.begin();
  };
  if (StartsWithAny(name, kDriverNames)) return lacks({"cuda.h"});
  if (name.starts_with("__") && has("fp8")) return lacks({"cuda_fp8.h"});
  if (has("bfloat16")) return lacks({"cuda_bf16.h", "cuda_fp8.h", "mma.h"});
  if (name == "half" || name == "half2" || (name.starts_with("__") && has("half")))
    return lacks({"cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "mma.h"});
  return "";
}

}  // namespace gpubench::worker
