#include "server/worker/cuda/program.h"

#include "server/common/failure.h"
#include "server/worker/cuda/tracer.h"

namespace gpubench::worker::cuda {
namespace {

void Finish(const std::function<void()>& queue) {
  // The buffers may still be filling, and a launcher's streams would not wait for that.
  Synchronize();
  try {
    queue();
  } catch (const Failure& failure) {
    // The worker outlives a refused launch or an exception, so the work before must finish then
    // too.
    if (!IsFatal(failure.kind())) Synchronize();
    throw;
  }
  Synchronize();
}

}  // namespace

GpuProgram::GpuProgram(const wire::Program& program, Timer& timer)
    : timer_(timer), timer_kind_(program.timer()), kernel_timer_(timer, program.toolkit()) {
  for (const wire::Call& call : program.calls()) {
    name_ += (name_.empty() ? "" : " + ") + call.name();
  }
}

void GpuProgram::Setup(std::uint64_t /*seed*/) {
  Finish([this] { QueueSetup(); });
}

void GpuProgram::Run() {
  Finish([this] {
    QueueCalls();
    suspect_ = MayStray() && OthersOutlast(stream());
  });
}

void GpuProgram::RunThen(const std::function<void()>& next) {
  // The other timers wait for all streams.
  if (timer_kind_ != v1::TIMER_DEVICE) return Program::RunThen(next);
  Finish([&] {
    // This lets the host queue everything before the GPU starts.
    constexpr unsigned kHeadStartCycles = 1'000'000;
    timer_.Spin(stream(), kHeadStartCycles);
    QueueCalls();
    // This stands for the timer's last event, which on the default stream waits for other streams.
    timer_.Spin(stream(), 0);
    next();
  });
}

Sample GpuProgram::Time(v1::Mode mode, std::uint32_t launches) {
  const auto queue = [&] {
    for (std::uint32_t i = 0; i < launches; ++i) QueueCalls();
  };
  const Work work{
      .name = name_, .stream = stream(), .queue = queue, .suspect = std::exchange(suspect_, false)};
  // The buffers may still be filling, on the worker's own stream.
  Synchronize();
  const bool cold = mode != v1::MODE_WARM;
  if (timer_kind_ == v1::TIMER_KERNEL) return kernel_timer_.Take(work, cold);
  PauseTracing();
  if (timer_kind_ == v1::TIMER_WALL) return timer_.Wall(work, cold);
  if (cold) return timer_.Cold(work);
  if (graph_ == nullptr || graph_launches_ != launches) {
    RequireCapturable();
    DropGraph();
    std::unique_ptr<Replayable> graph = MakeGraph();
    timer_.Capture(work, *graph);
    graph_ = std::move(graph);
    graph_launches_ = launches;
  }
  return timer_.Warm(*graph_, work.stream);
}

}  // namespace gpubench::worker::cuda
