#include "server/worker/cuda/launch.h"

#include <fmt/ranges.h>

#include "server/worker/base/arguments.h"

namespace gpubench::worker::cuda {
namespace {

using Extents = std::array<std::uint64_t, 3>;

// Larger clusters work on some GPUs only, and must be asked for.
constexpr std::uint64_t kPortableCluster = 8;

Extents ExtentsOf(const wire::Dim3& dim) { return {dim.x(), dim.y(), dim.z()}; }
std::uint64_t Volume(const Extents& extents) { return extents[0] * extents[1] * extents[2]; }
std::string Text(const Extents& extents) { return fmt::format("[{}]", fmt::join(extents, ", ")); }

// The driver copies as many bytes as it thinks that the kernel takes, from wherever it is pointed.
void RequireSizes(CUfunction kernel, const std::string& name, const wire::Layout& entry) {
  for (int i = 0; i <= entry.members_size(); ++i) {
    std::size_t offset = 0;
    std::size_t size = 0;
    // It has no call that counts the parameters, and refuses the index after the last.
    const CUresult result = Cuda().cuFuncGetParamInfo(kernel, i, &offset, &size);
    if (result != CUDA_ERROR_INVALID_VALUE) Check(result, "read a kernel's parameters");
    if (i == entry.members_size() ? result != CUDA_SUCCESS : size == entry.members(i).size())
      continue;
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("The driver and the compiler disagree about parameter {} of {}. Call "
                              "it from a host function.",
                              i + 1, name));
  }
}

}  // namespace

Launch::Launch(const Gpu& gpu, CUfunction kernel, const wire::Call& call,
               const wire::Artifact& artifact, const Bindings& bindings)
    : name_(call.name()),
      kernel_(kernel),
      config_{.gridDimX = call.grid().x(),
              .gridDimY = call.grid().y(),
              .gridDimZ = call.grid().z(),
              .blockDimX = call.block().x(),
              .blockDimY = call.block().y(),
              .blockDimZ = call.block().z(),
              .sharedMemBytes = call.shared_bytes(),
              .hStream = gpu.stream()},
      arguments_(call, artifact, bindings, gpu.stream()) {
  RequireSizes(kernel, call.name(), artifact.entry_layouts().at(static_cast<int>(call.entry())));
  CheckExtents(gpu, call);
  ReserveSharedMemory(gpu, call.shared_bytes());
  FormClusters(gpu, call);
  if (call.cooperative()) Cooperate(gpu, call);
  // Older GPUs run the launches one after the other, which gives the same results.
  if (call.overlap() && gpu.Attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9)
    Add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        .programmaticStreamSerializationAllowed = 1;
}

void Launch::Queue() {
  const CUresult result =
      UnlessFault(Cuda().cuLaunchKernelEx(&config_, kernel_, arguments_.addresses(), nullptr));
  if (result == CUDA_SUCCESS) return;
  throw Failure(wire::Failure::KIND_UNLAUNCHABLE,
                fmt::format("The GPU refuses to launch {}: {}. Try a smaller block or cluster.",
                            name_, Explain(Cuda(), result)));
}

CUlaunchAttributeValue& Launch::Add(CUlaunchAttributeID attribute) {
  config_.attrs = attributes_.data();
  CUlaunchAttribute& added = attributes_.at(config_.numAttrs++);
  added.id = attribute;
  return added.value;
}

int Launch::Attribute(CUfunction_attribute attribute) const {
  int value = 0;
  Check(Cuda().cuFuncGetAttribute(&value, attribute, kernel_), "read a kernel's attributes");
  return value;
}

void Launch::Limit(std::uint64_t asked, std::uint64_t most, std::string_view what) const {
  if (asked <= most) return;
  throw Failure(wire::Failure::KIND_UNLAUNCHABLE,
                fmt::format("{} asks for {} {}, and on this GPU it can have {}. Use a smaller "
                            "launch, or leave this one out with `where`.",
                            name_, asked, what, most));
}

void Launch::CheckExtents(const Gpu& gpu, const wire::Call& call) const {
  for (int axis = 0; axis < 3; ++axis) {
    const auto most = [&](int along_x) {
      return gpu.Attribute(static_cast<CUdevice_attribute>(along_x + axis));
    };
    Limit(ExtentsOf(call.grid())[axis], most(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
          fmt::format("blocks along {}", "xyz"[axis]));
    Limit(ExtentsOf(call.block())[axis], most(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
          fmt::format("threads along {}", "xyz"[axis]));
  }
  // This limit allows for the kernel's registers and its __launch_bounds__.
  Limit(Volume(ExtentsOf(call.block())), Attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        "threads in a block");
}

void Launch::ReserveSharedMemory(const Gpu& gpu, std::uint32_t bytes) {
  Limit(std::uint64_t{bytes} + Attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        gpu.description().shared_bytes(), "bytes of shared memory");
  // Never lowered, since another launch of this kernel may need more.
  if (std::cmp_greater(bytes, Attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))) {
    Check(Cuda().cuFuncSetAttribute(kernel_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    static_cast<int>(bytes)),
          "reserve shared memory");
  }
}

void Launch::Cooperate(const Gpu& gpu, const wire::Call& call) {
  if (gpu.Attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) == 0) {
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  fmt::format("{} is launched cooperatively, which this GPU cannot do.", name_));
  }
  int resident = 0;
  Check(Cuda().cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &resident, kernel_, static_cast<int>(Volume(ExtentsOf(call.block()))),
            call.shared_bytes()),
        "count a kernel's resident blocks");
  Limit(Volume(ExtentsOf(call.grid())), std::uint64_t{gpu.description().sms()} * resident,
        "blocks that run at once");
  Add(CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative = 1;
}

void Launch::FormClusters(const Gpu& gpu, const wire::Call& call) {
  if (gpu.Attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) == 0) {
    if (!call.has_cluster()) return;
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  fmt::format("{} is launched in clusters, which this {} GPU does not have. Say so "
                              "with requires = \"sm_90\".",
                              name_, gpu.description().arch()));
  }
  const Extents declared = {
      static_cast<std::uint64_t>(Attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)),
      static_cast<std::uint64_t>(Attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT)),
      static_cast<std::uint64_t>(Attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH))};
  const Extents cluster = call.has_cluster() ? ExtentsOf(call.cluster()) : declared;
  if (Volume(cluster) == 0) return;
  if (Volume(declared) != 0 && cluster != declared) {
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("{} declares clusters of {}, but `cluster` is {}. Leave it out.",
                              name_, Text(declared), Text(cluster)));
  }
  const Extents grid = ExtentsOf(call.grid());
  if (grid[0] % cluster[0] + grid[1] % cluster[1] + grid[2] % cluster[2] != 0) {
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("The grid {} of {} is not made of whole clusters of {}. Round it up.",
                              Text(grid), name_, Text(cluster)));
  }
  Add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {static_cast<unsigned>(cluster[0]),
                                                           static_cast<unsigned>(cluster[1]),
                                                           static_cast<unsigned>(cluster[2])};
  if (Volume(cluster) > kPortableCluster) {
    Check(
        Cuda().cuFuncSetAttribute(kernel_, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
        "allow large clusters");
  }
  int resident = 0;
  if (UnlessFault(Cuda().cuOccupancyMaxActiveClusters(&resident, kernel_, &config_)) !=
          CUDA_SUCCESS ||
      resident == 0) {
    throw Failure(wire::Failure::KIND_UNLAUNCHABLE,
                  fmt::format("This GPU cannot hold a cluster of {} blocks of {}. Use a smaller "
                              "cluster, or less shared memory.",
                              Volume(cluster), name_));
  }
}

}  // namespace gpubench::worker::cuda
