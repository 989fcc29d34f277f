#include "server/worker/cuda/program.h"

namespace gpubench::worker::cuda {
namespace {

// The worker outlives a refused launch, so those before it must finish then too.
void Finish(const std::function<void()>& queue) {
  try {
    queue();
  } catch (const Failure& failure) {
    if (failure.kind() == wire::Failure::KIND_UNSUPPORTED) Synchronize();
    throw;
  }
  Synchronize();
}

}  // namespace

GpuProgram::GpuProgram(const wire::Program& program, Timer& timer)
    : timer_(timer), wall_(program.timer() == v1::TIMER_WALL) {
  for (const wire::Call& call : program.calls()) {
    name_ += (name_.empty() ? "" : " + ") + call.name();
  }
}

void GpuProgram::Setup() {
  Finish([this] { QueueSetup(); });
}

void GpuProgram::Run() {
  Finish([this] { QueueCalls(); });
}

Sample GpuProgram::Time(v1::Mode mode, std::uint32_t launches) {
  const Work work{.name = name_, .queue = [&] {
                    for (std::uint32_t i = 0; i < launches; ++i) QueueCalls();
                  }};
  const bool cold = mode != v1::MODE_WARM;
  if (wall_) return timer_.Wall(work, cold);
  if (cold) return timer_.Cold(work);
  if (graph_.get() == nullptr || graph_launches_ != launches) {
    RequireCapturable();
    graph_ = timer_.Capture(work);
    graph_launches_ = launches;
  }
  return timer_.Warm(graph_);
}

}  // namespace gpubench::worker::cuda
