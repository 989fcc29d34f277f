// What a launch must respect.
#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "tests/server/worker/cuda/fake/state.h"

namespace gpubench::fake {
namespace {

using Extents = std::array<unsigned, 3>;

std::uint64_t Volume(const Extents& extents) {
  return std::uint64_t{extents[0]} * extents[1] * extents[2];
}

std::string Text(const Extents& extents) {
  return std::to_string(extents[0]) + "," + std::to_string(extents[1]) + "," +
         std::to_string(extents[2]);
}

Extents ClusterOf(const CUlaunchConfig& config, CUfunc_st& function) {
  const auto declared = [&](CUfunction_attribute side) {
    return static_cast<unsigned>(function.attributes[side]);
  };
  const Extents required = {declared(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                            declared(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                            declared(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    Require(Setting("FAKE_CUDA_ARCH", 90) >= 90, "this GPU has no clusters");
    const auto& [x, y, z] = attribute.value.clusterDim;
    const Extents cluster = {x, y, z};
    Require(Volume(required) == 0 || cluster == required, "the cluster is not the declared one");
    return cluster;
  }
  return Volume(required) == 0 ? Extents{1, 1, 1} : required;
}

bool Fits(const Extents& cluster, CUfunc_st& function) {
  const bool large = function.attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] != 0;
  return Volume(cluster) <= (large ? 16 : 8);
}

int ResidentBlocks(std::uint64_t threads) {
  return static_cast<int>(std::min<std::uint64_t>(32, 2048 / threads));
}

void CheckShape(const Launch& launch, const Extents& cluster, unsigned shared_bytes) {
  auto& attributes = launch.function->attributes;
  Require(Volume(launch.grid) != 0 && launch.grid[0] <= 0x7fffffff && launch.grid[1] <= 65535 &&
              launch.grid[2] <= 65535,
          "the grid is empty or too large");
  Require(Volume(launch.block) != 0 && launch.block[2] <= 64 &&
              std::cmp_less_equal(Volume(launch.block),
                                  attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK]),
          "the block is empty or too large");
  Require(std::cmp_less_equal(shared_bytes,
                              attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES]),
          "more shared memory than was reserved");
  for (int axis = 0; axis < 3; ++axis) {
    Require(cluster[axis] != 0 && launch.grid[axis] % cluster[axis] == 0,
            "the cluster does not divide the grid", CUDA_ERROR_INVALID_CLUSTER_SIZE);
  }
  Require(Fits(cluster, *launch.function), "the cluster is too large",
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
}

void Queue(const CUlaunchConfig& config, CUfunction handle, void** arguments) {
  Launch launch{.function = FunctionAt(handle),
                .grid = {config.gridDimX, config.gridDimY, config.gridDimZ},
                .block = {config.blockDimX, config.blockDimY, config.blockDimZ}};
  CUfunc_st& function = *launch.function;
  const Extents cluster = ClusterOf(config, function);
  CheckShape(launch, cluster, config.sharedMemBytes);
  if (function.name.find("fake_refused") != std::string::npos) {
    throw Refusal{CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES};
  }
  Require(function.has_run || !StreamIsBlocked(),
          "a kernel's first launch is behind a stream blocker");
  Require(function.parameters.empty() || arguments != nullptr, "the arguments are missing");
  std::string line = function.name + " grid=" + Text(launch.grid) + " block=" + Text(launch.block) +
                     " shared=" + std::to_string(config.sharedMemBytes) +
                     " cluster=" + Text(cluster);
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) continue;
    Require(Setting("FAKE_CUDA_ARCH", 90) >= 90, "this GPU cannot overlap launches");
    line += " overlap=" + std::to_string(attribute.value.programmaticStreamSerializationAllowed);
  }
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_COOPERATIVE || attribute.value.cooperative == 0)
      continue;
    Require(Volume(launch.grid) <=
                std::uint64_t{kMultiprocessors} * ResidentBlocks(Volume(launch.block)),
            "the blocks cannot all run at once", CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    line += " cooperative";
  }
  for (const auto& [offset, size] : function.parameters) {
    // A struct gives several words.
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(*arguments) + at,
                  std::min(size - at, sizeof(word)));
      launch.arguments.push_back(word);
      line += " " + std::to_string(word);
    }
    ++arguments;
  }
  Submit(config.hStream, [launch, line] {
    FunctionAt(launch.function.get())->has_run = true;
    Trace(line);
    Execute(launch);
  });
  constexpr std::uint64_t kLongNanoseconds = 100'000'000;
  if (function.name == "gpubench_block_stream" && launch.arguments[1] > kLongNanoseconds &&
      !StreamIsBlocked()) {
    using worker::cuda::Signals;
    Now().blocker = reinterpret_cast<Signals*>(Resolve(launch.arguments[0], sizeof(Signals)));
  }
}

}  // namespace

extern "C" {

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction f, void** kernelParams,
                          void** extra) {
  return Call(__func__, Needs::kContext, [&] {
    Require(extra == nullptr, "the fake takes no `extra`");
    Queue(*config, f, kernelParams);
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, CUfunction func, int blockSize,
                                                     std::size_t /*dynamicSMemSize*/) {
  return Call(__func__, Needs::kContext, [&] {
    Require(FunctionAt(func) != nullptr && blockSize > 0, "the block is empty");
    *numBlocks = ResidentBlocks(blockSize);
  });
}

CUresult cuOccupancyMaxActiveClusters(int* numClusters, CUfunction func,
                                      const CUlaunchConfig* config) {
  return Call(__func__, Needs::kContext, [&] {
    CUfunc_st& function = *FunctionAt(func);
    if (!Fits(ClusterOf(*config, function), function)) {
      throw Refusal{CUDA_ERROR_INVALID_CLUSTER_SIZE};
    }
    *numClusters = 8;
  });
}

}  // extern "C"
}  // namespace gpubench::fake
