#include "server/worker/cpu/program.h"

#include <fmt/format.h>

#include "server/common/arguments.h"
#include "server/worker/base/host_library.h"
#include "server/worker/cpu/scheduler.h"
#include "server/worker/cpu/timer.h"

namespace gpubench::worker {
namespace {

cpu::Extent ToExtent(const wire::Dim3& dim) { return {dim.x(), dim.y(), dim.z()}; }

Sample TimeRuns(Program& program, v1::Mode mode, std::uint32_t launches) {
  return {.time = TimeOf(mode, [&] {
            for (std::uint32_t i = 0; i < launches; ++i) program.Run();
          })};
}

class CpuProgram : public Program {
 public:
  CpuProgram(const wire::Program& program, const wire::Artifact& artifact, const Bindings& bindings)
      : library_(artifact), kernels_(artifact.kind() == wire::BuildSpec::KIND_KERNEL) {
    // Plain C++ that includes no CUDA header has nothing to attach.
    if (const auto attach = reinterpret_cast<cpu::Attach>(library_.Find("gpubench_attach"))) {
      module_ = attach(&TheMachine());
    }
    for (const wire::Call& call : program.calls()) {
      steps_.push_back(MakeStep(call, library_.Bind(call, artifact, bindings, nullptr)));
    }
    if (program.has_setup()) {
      setup_ = MakeStep(program.setup(),
                        library_.Bind(SetupCallOf(program, artifact), artifact, bindings, nullptr));
    }
  }

  void SetSymbol(int index, std::span<const std::byte> value) override {
    library_.SetSymbol(index, value);
  }

  void Setup(std::uint64_t /*seed*/) override {
    if (setup_) Take(*setup_);
  }

  void Run() override {
    for (const Step& step : steps_) Take(step);
  }

  Sample Time(v1::Mode mode, std::uint32_t launches) override {
    return TimeRuns(*this, mode, launches);
  }

 private:
  // A call, and for a kernel how it is launched. Its name is filled in at the launch.
  struct Step {
    HostCall call;
    cpu::Launch launch{};
  };

  Step MakeStep(const wire::Call& spec, HostCall call) const {
    Step step{.call = std::move(call)};
    if (!kernels_) return step;
    constexpr cpu::Extent kOne{1, 1, 1};
    step.launch = {.module = module_,
                   .grid = spec.has_grid() ? ToExtent(spec.grid()) : kOne,
                   .block = spec.has_block() ? ToExtent(spec.block()) : kOne,
                   .shared_bytes = spec.shared_bytes(),
                   .body = step.call.function().call,
                   .arguments = step.call.arguments()};
    const std::string reason =
        spec.has_cluster() ? "clusters need a GPU" : BeyondLimits(step.launch);
    if (reason.empty()) return step;
    throw Failure(
        spec.has_cluster() ? wire::Failure::KIND_UNSUPPORTED : wire::Failure::KIND_UNLAUNCHABLE,
        fmt::format("{} cannot be launched: {}.", spec.name(), reason));
  }

  void Take(const Step& step) const {
    if (kernels_) {
      cpu::Launch launch = step.launch;
      launch.name = step.call.name().c_str();
      RunGrid(launch);
    } else {
      step.call();
      ThrowIfFaulted();
    }
  }

  HostLibrary library_;
  bool kernels_;
  const cpu::Module* module_ = nullptr;
  std::vector<Step> steps_;
  std::optional<Step> setup_;
};

class AdoptedProgram final : public Program {
 public:
  explicit AdoptedProgram(Callbacks callbacks) : callbacks_(std::move(callbacks)) {}

  void SetSymbol(int /*index*/, std::span<const std::byte> /*value*/) override {}
  void Setup(std::uint64_t /*seed*/) override { callbacks_.setup(); }
  void Run() override { callbacks_.call(); }
  Sample Time(v1::Mode mode, std::uint32_t launches) override {
    return TimeRuns(*this, mode, launches);
  }

 private:
  Callbacks callbacks_;
};

}  // namespace

std::unique_ptr<Program> AdoptCpuProgram(Callbacks callbacks) {
  return std::make_unique<AdoptedProgram>(std::move(callbacks));
}

std::unique_ptr<Program> LoadCpuProgram(const wire::Program& program,
                                        const wire::Artifact& artifact, const Bindings& bindings) {
  return std::make_unique<CpuProgram>(program, artifact, bindings);
}

}  // namespace gpubench::worker
