// Programs of the `kernel` kind: a cubin, whose functions the worker launches.
#include <deque>
#include <optional>

#include "server/common/arguments.h"
#include "server/worker/cuda/launch.h"
#include "server/worker/cuda/program.h"

namespace gpubench::worker::cuda {
namespace {

Module LoadModule(const std::string& image) {
  Module module;
  const CUresult result = UnlessFault(Cuda().cuModuleLoadData(module.out(), image.data()));
  if (result == CUDA_SUCCESS) return module;
  const bool elsewhere =
      result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  throw Failure(result == CUDA_ERROR_OUT_OF_MEMORY ? wire::Failure::KIND_UNLAUNCHABLE
                : elsewhere                        ? wire::Failure::KIND_UNSUPPORTED
                                                   : wire::Failure::KIND_MISMATCH,
                fmt::format("The GPU cannot load the build: {}. Build it for this GPU, as a whole "
                            "program.",
                            Explain(Cuda(), result)));
}

class KernelProgram final : public GpuProgram {
 public:
  KernelProgram(const Gpu& gpu, Timer& timer, const wire::Program& program,
                const wire::Artifact& artifact, const Bindings& bindings)
      : GpuProgram(program, timer),
        stream_(gpu.stream()),
        module_(LoadModule(artifact.image())),
        symbols_(artifact.symbols().begin(), artifact.symbols().end()) {
    for (const wire::Call& call : program.calls()) {
      const std::string& symbol = artifact.entries().at(static_cast<int>(call.entry()));
      launches_.emplace_back(gpu, Find(symbol), call, artifact, bindings);
    }
    if (program.has_setup()) {
      const wire::Call call = SetupCallOf(program, artifact);
      const std::string& symbol = artifact.entries().at(static_cast<int>(call.entry()));
      setup_.emplace(gpu, Find(symbol), call, artifact, bindings);
    }
  }
  ~KernelProgram() override { DropGraph(); }

  void SetSymbol(int index, std::span<const std::byte> value) override {
    const std::string& symbol = symbols_.at(index);
    CUdeviceptr address = 0;
    std::size_t size = 0;
    Require(Cuda().cuModuleGetGlobal(&address, &size, module_.get(), symbol.c_str()), symbol);
    if (value.empty()) return;
    Check(Cuda().cuMemcpyHtoD(address, value.data(), value.size()), "fill a symbol");
    Synchronize();
  }

 private:
  static void Require(CUresult result, const std::string& symbol) {
    if (result != CUDA_ERROR_NOT_FOUND) return Check(result, "look into a build");
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("The build has no {}. Check `entry` and `symbol`.", symbol));
  }

  CUfunction Find(const std::string& symbol) const {
    CUfunction kernel = nullptr;
    Require(Cuda().cuModuleGetFunction(&kernel, module_.get(), symbol.c_str()), symbol);
    return kernel;
  }

  CUstream stream() const override { return stream_; }

  void QueueSetup() override {
    if (setup_) setup_->Queue();
  }

  void QueueCalls() override {
    for (Launch& launch : launches_) launch.Queue();
  }

  CUstream stream_;
  Module module_;
  std::vector<std::string> symbols_;
  std::deque<Launch> launches_;
  std::optional<Launch> setup_;
};

}  // namespace

std::unique_ptr<Program> LoadKernels(const Gpu& gpu, Timer& timer, const wire::Program& program,
                                     const wire::Artifact& artifact, const Bindings& bindings) {
  return std::make_unique<KernelProgram>(gpu, timer, program, artifact, bindings);
}

}  // namespace gpubench::worker::cuda
