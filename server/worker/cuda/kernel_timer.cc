#include "server/worker/cuda/kernel_timer.h"

#include <algorithm>
#include <boost/core/demangle.hpp>

#include "proto/common/text.h"
#include "server/worker/cuda/tracer.h"

namespace gpubench::worker::cuda {
namespace {

constexpr std::size_t kMaxKernelNameBytes = 180;
constexpr int kMostRetries = 4;
// Events read a few microseconds more than CUPTI. Beyond both of these, they have seen more work.
constexpr Seconds kMostEventCost(50e-6);
constexpr double kMostEventShare = 0.02;

// "softmax<float>" for the symbol of `void softmax<float>(float*, int)`.
std::string ReadableName(const std::string& symbol) {
  std::string name = symbol;
  // The demangler would take a plain name such as "f" for a type.
  if (symbol.starts_with("_Z")) name = boost::core::demangle(symbol.c_str());
  if (name != symbol) {
    if (name.starts_with("void ")) name.erase(0, 5);
    for (int depth = 0; name.ends_with(')') || (depth > 0 && !name.empty());) {
      depth += int{name.back() == ')'} - int{name.back() == '('};
      name.pop_back();
    }
  }
  if (name.size() > kMaxKernelNameBytes) name.replace(kMaxKernelNameBytes, name.size(), "...");
  return ValidUtf8(name);
}

// Removes the first activity of that name, one of the worker's own kernels, and returns it.
Activity RemoveOwnKernel(std::vector<Activity>& trace, const std::string& name) {
  const auto found = std::ranges::find(trace, name, &Activity::name);
  if (found == trace.end()) {
    throw NoKernelTimer(
        "CUPTI's records do not reach gpubench. A profiler, such as torch.profiler, may have taken "
        "CUPTI over. Turn that off.");
  }
  Activity own = std::move(*found);
  trace.erase(found);
  return own;
}

// `trace` is not empty, and is in the order of its starts.
Sample SampleOfTrace(const std::vector<Activity>& trace) {
  Sample sample{.time = std::ranges::max(trace, {}, &Activity::end).end - trace.front().start};
  for (const Activity& activity : trace)
    sample.kernels[ReadableName(activity.name)] += activity.end - activity.start;
  return sample;
}

Failure Unseen(const Work& work, std::string_view fault) {
  return {wire::Failure::KIND_UNLAUNCHABLE,
          fmt::format("{} {}. Set timer = \"wall\".", work.name, fault)};
}

}  // namespace

Sample KernelTimer::Take(const Work& work, bool flush) {
  if (!flush) work.queue();
  Synchronize();
  const bool was_tracing = StartTrace(toolkit_);
  const bool hold = !escapes_blocker_;
  const Enclosed enclosed = timer_.Enclose(work, flush, hold);
  std::optional<std::vector<Activity>> trace = TakeTrace();
  if (!trace) {
    return Retry(
        NoKernelTimer("CUPTI keeps losing records, as it does when the GPU's memory is full. Try a "
                      "smaller shape."));
  }
  RemoveOwnKernel(*trace, "gpubench_clock");
  if (flush) RemoveOwnKernel(*trace, "gpubench_flush");
  const Activity blocker = hold ? RemoveOwnKernel(*trace, "gpubench_block_stream") : Activity();
  if (trace->empty()) throw Unseen(work, "runs nothing on the GPU that the kernel timer can see");

  Sample sample = SampleOfTrace(*trace);
  // Work that runs beside the stream blocker shares a multiprocessor with it, and may be slowed. A
  // kernel on the blocker's own stream may start a little early too, if it is allowed to overlap.
  if (hold && trace->front().start < blocker.end && trace->front().stream != blocker.stream) {
    escapes_blocker_ = true;
    return {.is_discarded = true};
  }
  if (!is_proven_ && enclosed.was_held &&
      enclosed.by_events - sample.time > std::max(kMostEventCost, kMostEventShare * sample.time)) {
    return Retry(Unseen(
        work,
        "has work that the kernel timer cannot see, such as kernels that the GPU launches itself"));
  }
  retries_ = 0;
  sample.clock_hz = enclosed.clock_hz;
  sample.includes_host = !enclosed.was_held && trace->size() > 1;
  // CUPTI prepares each kernel at its first traced launch.
  sample.is_discarded = !std::exchange(is_proven_, true) || !was_tracing;
  return sample;
}

Sample KernelTimer::Retry(const Failure& failure) {
  if (++retries_ > kMostRetries) throw failure;
  return {.is_discarded = true};
}

}  // namespace gpubench::worker::cuda
