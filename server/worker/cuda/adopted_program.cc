// Programs of the `python` kind, whose framework has been given the worker's own stream.
#include "server/worker/cuda/program.h"

namespace gpubench::worker::cuda {
namespace {

class AdoptedProgram final : public GpuProgram {
 public:
  AdoptedProgram(const Gpu& gpu, Timer& timer, const wire::Program& program, Callbacks callbacks)
      : GpuProgram(program, timer), stream_(gpu.stream()), callbacks_(std::move(callbacks)) {}

  void SetSymbol(int /*index*/, std::span<const std::byte> /*value*/) override {}

 private:
  CUstream stream() const override { return stream_; }
  bool MayStray() const override { return true; }
  void QueueCalls() override { callbacks_.call(); }

  std::unique_ptr<Replayable> MakeGraph() const override {
    return callbacks_.make_graph ? callbacks_.make_graph() : GpuProgram::MakeGraph();
  }

  void QueueSetup() override {
    // It has the addresses of the last setup's arguments.
    DropGraph();
    callbacks_.setup();
  }

  CUstream stream_;
  Callbacks callbacks_;
};

}  // namespace

std::unique_ptr<Program> AdoptCallbacks(const Gpu& gpu, Timer& timer, const wire::Program& program,
                                        Callbacks callbacks) {
  return std::make_unique<AdoptedProgram>(gpu, timer, program, std::move(callbacks));
}

}  // namespace gpubench::worker::cuda
