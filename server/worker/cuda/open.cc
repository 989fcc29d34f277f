#include "server/worker/cuda/open.h"

#include <algorithm>
#include <vector>

#include "server/worker/base/visible.h"
#include "server/worker/cuda/calibration.h"
#include "server/worker/cuda/monitor.h"
#include "server/worker/cuda/program.h"
#include "server/worker/cuda/tensor_map.h"

namespace gpubench::worker::cuda {
namespace {

// The same on every GPU, so that a sum is too.
constexpr std::uint64_t kMaxBlocks = 2048;

unsigned BlocksFor(std::uint64_t count) {
  return std::min(kMaxBlocks, (count + kThreads - 1) / kThreads);
}

class Allocation final : public Memory {
 public:
  explicit Allocation(DeviceMemory memory) : memory_(std::move(memory)) {}
  Address address() const override { return memory_.get(); }

 private:
  DeviceMemory memory_;
};

// The plain copies run on the default stream, which takes turns with the GPU's own.
class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal)
      : gpu_(ordinal),
        timer_(gpu_),
        monitor_(gpu_.description().uuid()),
        rule_(cuda::Allocate(std::max(sizeof(elements::Pattern), sizeof(elements::Tolerance)))),
        parts_(cuda::Allocate(kMaxBlocks * sizeof(elements::Totals))) {}

  std::unique_ptr<Memory> Allocate(std::uint64_t bytes) override {
    std::optional<DeviceMemory> memory = TryAllocate(bytes);
    return memory ? std::make_unique<Allocation>(*std::move(memory)) : nullptr;
  }

  void Upload(Address to, std::span<const std::byte> from) override {
    if (!from.empty()) Check(Cuda().cuMemcpyHtoD(to, from.data(), from.size()), "copy to the GPU");
  }

  void Download(std::span<std::byte> to, Address from) override {
    if (!to.empty()) Check(Cuda().cuMemcpyDtoH(to.data(), from, to.size()), "copy from the GPU");
  }

  void Copy(Address to, Address from, std::uint64_t bytes) override {
    if (bytes != 0) Check(Cuda().cuMemcpyDtoDAsync(to, from, bytes, gpu_.stream()), "copy");
  }

  void Fill(Address at, std::uint64_t count, const elements::Pattern& pattern) override {
    if (count == 0) return;
    gpu_.Launch("gpubench_fill", BlocksFor(count), kThreads, at, count, Stage(pattern));
  }

  void Convert(Address to, elements::Type to_type, Address from, elements::Type from_type,
               std::uint64_t count) override {
    if (count == 0) return;
    gpu_.Launch("gpubench_convert", BlocksFor(count), kThreads, to, from, count, to_type,
                from_type);
  }

  elements::Differences Verify(Address at, std::uint64_t count,
                               const elements::Pattern& pattern) override {
    return Gather<elements::Differences>("gpubench_verify", count, at, count, Stage(pattern));
  }

  elements::Differences Compare(Address actual, Address expected, std::uint64_t count,
                                const elements::Tolerance& tolerance) override {
    return Gather<elements::Differences>("gpubench_compare", count, actual, expected, count,
                                         Stage(tolerance));
  }

  elements::Totals Reduce(Address at, std::uint64_t count, elements::Type type,
                          std::uint8_t poison) override {
    return Gather<elements::Totals>("gpubench_reduce", count, at, count, type, poison);
  }

  std::vector<std::byte> EncodeTensorMap(const wire::Argument::TensorMap& map, wire::Type type,
                                         Address address) const override {
    return cuda::EncodeTensorMap(gpu_, map, type, address);
  }

  std::unique_ptr<Program> Load(const wire::Program& program, const wire::Artifact& artifact,
                                const Bindings& bindings) override {
    return artifact.kind() == wire::BuildSpec::KIND_HOST
               ? LoadLaunchers(timer_, program, artifact, bindings)
               : LoadKernels(gpu_, timer_, program, artifact, bindings);
  }

  std::unique_ptr<Program> Adopt(const wire::Program& program, Callbacks callbacks) override {
    return AdoptCallbacks(gpu_, timer_, program, std::move(callbacks));
  }

  void* stream() const override { return gpu_.stream(); }

  v1::Calibration Probe(bool calibrate) override {
    gpu_.Launch("gpubench_empty", 1, 1);
    Synchronize();
    return calibrate ? Calibrate(gpu_, timer_) : v1::Calibration();
  }

  void Observe(wire::DeviceState& state) override { monitor_.Observe(state); }

  void SetProfiling(bool on) override {
    Check(on ? Cuda().cuProfilerStart() : Cuda().cuProfilerStop(), "signal the profiler");
  }

 private:
  // Puts a pattern or a tolerance where the next kernel can read it.
  template <typename Rule>
  Address Stage(const Rule& rule) {
    Upload(rule_.get(), std::as_bytes(std::span(&rule, 1)));
    return rule_.get();
  }

  // Runs a kernel whose last parameter takes each block's part of the answer, and merges those.
  template <typename Part, typename... Arguments>
  Part Gather(const char* kernel, std::uint64_t count, Arguments... arguments) {
    Part all;
    if (count == 0) return all;
    std::vector<Part> parts(BlocksFor(count));
    gpu_.Launch(kernel, parts.size(), kThreads, arguments..., parts_.get());
    Download(std::as_writable_bytes(std::span(parts)), parts_.get());
    for (const Part& part : parts) Merge(all, part);
    return all;
  }

  Gpu gpu_;
  Timer timer_;
  Monitor monitor_;
  DeviceMemory rule_;
  DeviceMemory parts_;
};

}  // namespace

std::unique_ptr<Device> Open(const std::string& id) {
  const std::optional<int> ordinal = OrdinalOf(id);
  if (!ordinal) throw Invalid("There is no device \"{}\". A GPU is named as in cuda:0.", id);
  return std::make_unique<CudaDevice>(Isolate(*ordinal));
}

}  // namespace gpubench::worker::cuda
