#include "server/worker/cuda/timer.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>

#include "server/worker/cuda/graph.h"

namespace gpubench::worker::cuda {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::nanoseconds kBlockerTimeout = 2s;
// Under the kernel timer, work may wait for the device, and then waits this long in every sample.
// Python takes about as long to fill the driver's queue of launches.
constexpr std::chrono::nanoseconds kShortBlockerTimeout = 10ms;
constexpr std::chrono::nanoseconds kClockSpan = 8us;
// Well above what it costs to wait for streams that have nothing left to do.
constexpr std::chrono::nanoseconds kPlainLag = 50us;
// Several ticks of the coarsest timer, at any clock.
constexpr unsigned kMaxDelayCycles = 8192;
// L2 does not evict strictly by age, so once its size would leave some lines in it.
constexpr std::uint64_t kFlushesPerL2 = 3;
constexpr std::uint64_t kFlushUnit = 16;

// Keeps the stream blocked while it lives, and no longer, whatever is thrown.
class StreamBlocker {
 public:
  explicit StreamBlocker(volatile Signals& signals) : signals_(signals) {
    signals_.timed_out = 0;
    signals_.open = 0;
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }
  StreamBlocker(const StreamBlocker&) = delete;
  StreamBlocker& operator=(const StreamBlocker&) = delete;
  ~StreamBlocker() {
    // The driver's writes to its queue must reach the GPU first.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    signals_.open = 1;
  }

 private:
  volatile Signals& signals_;
};

Failure Unjoined(const Work& work) {
  return {wire::Failure::KIND_WRONG,
          fmt::format("{} leaves work running on a stream of its own, which the timer would miss. "
                      "Make the `stream` that it is passed wait for that one, or set "
                      "timer = \"wall\".",
                      work.name)};
}

Seconds TimeToSynchronize() {
  const auto start = std::chrono::steady_clock::now();
  Synchronize();
  return std::chrono::steady_clock::now() - start;
}

}  // namespace

bool OthersOutlast(CUstream stream) {
  Check(Cuda().cuStreamSynchronize(stream), "wait for a stream");
  const Seconds lag = TimeToSynchronize();
  return lag > TimeToSynchronize() + kPlainLag;
}

Timer::Timer(const Gpu& gpu)
    : gpu_(gpu),
      flush_bytes_(kFlushesPerL2 * std::max<std::uint64_t>(gpu.description().l2_bytes(), 1 << 20)),
      flush_(Allocate(flush_bytes_)) {
  Check(Cuda().cuMemHostAlloc(pinned_.out(), 2 * sizeof(Signals), CU_MEMHOSTALLOC_DEVICEMAP),
        "allocate pinned memory");
  std::uninitialized_fill_n(static_cast<Signals*>(pinned_.get()), 2, Signals{.open = 1});
  Check(Cuda().cuMemHostGetDevicePointer(&signals_, pinned_.get(), 0), "map pinned memory");
  for (Event* event : {&start_, &stop_}) {
    Check(Cuda().cuEventCreate(event->out(), CU_EVENT_DEFAULT), "create an event");
  }
  QueueOverFlushBuffer(gpu.stream(), "gpubench_scribble");
  // A kernel's first launch may wait for the device, so none may have it behind the stream blocker.
  Flush(gpu.stream());
  Spin(gpu.stream(), 0);
  FinishWithClock(gpu.stream());
}

Sample Timer::Cold(const Work& work) {
  Flush(work.stream);
  // Work that the stream blocker does not hold would start, and perhaps end, during the flush.
  if (work.suspect) Synchronize();
  {
    const StreamBlocker blocker(signals());
    // Starting at a random phase of the timer's tick lets a mean resolve less than a tick.
    QueueBlocker(work.stream, signals_, kBlockerTimeout, random_() % kMaxDelayCycles);
    QueueBetweenEvents(work);
  }
  const bool unjoined = work.suspect && OthersOutlast(work.stream);
  const float clock_hz = FinishWithClock(work.stream);
  if (signals().timed_out != 0) {
    throw Failure(wire::Failure::KIND_BLOCKED,
                  fmt::format("{} did not return within {} s while the GPU was held back for "
                              "timing. It synchronises, allocates, frees or copies to the host, or "
                              "queues very many launches. Move that into `setup`, or set "
                              "timer = \"wall\".",
                              work.name, kBlockerTimeout / 1s));
  }
  if (unjoined) throw Unjoined(work);
  return {.time = Elapsed(), .clock_hz = clock_hz};
}

void Timer::Capture(const Work& work, Replayable& graph) {
  const Driver& cuda = Cuda();
  std::size_t nodes = 0;
  graph.Capture([&] {
    Check(cuda.cuEventRecordWithFlags(start_.get(), work.stream, CU_EVENT_RECORD_EXTERNAL),
          "record an event in a graph");
    work.queue();
    CUstreamCaptureStatus status{};
    CUgraph captured = nullptr;
    Check(cuda.cuStreamGetCaptureInfo_v3(work.stream, &status, nullptr, &captured, nullptr, nullptr,
                                         nullptr),
          "read a capture");
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
      throw CannotCapture(work.name, "it uses the default stream, synchronises or allocates");
    Check(cuda.cuEventRecordWithFlags(stop_.get(), work.stream, CU_EVENT_RECORD_EXTERNAL),
          "record an event in a graph");
    Check(cuda.cuGraphGetNodes(captured, nullptr, &nodes), "read a graph");
  });
  // Whatever escaped the capture is running.
  const bool unjoined = OthersOutlast(work.stream) && work.suspect;
  if (nodes <= 2) throw CannotCapture(work.name, "it queues nothing on the captured stream");
  if (unjoined) throw Unjoined(work);
}

Sample Timer::Warm(Replayable& graph, CUstream stream) {
  Spin(stream, random_() % kMaxDelayCycles);
  graph.Replay();
  const float clock_hz = FinishWithClock(stream);
  return {.time = Elapsed(), .clock_hz = clock_hz};
}

Sample Timer::Wall(const Work& work, bool flush) {
  if (flush) Flush(work.stream);
  Synchronize();
  const auto start = std::chrono::steady_clock::now();
  work.queue();
  Synchronize();
  const Seconds time = std::chrono::steady_clock::now() - start;
  return {.time = time, .clock_hz = FinishWithClock(work.stream)};
}

Enclosed Timer::Enclose(const Work& work, bool flush, bool hold) {
  if (flush) Flush(work.stream);
  // Work on another stream would not wait for the flush.
  Synchronize();
  {
    const StreamBlocker blocker(signals());
    if (hold)
      QueueBlocker(work.stream, signals_, kShortBlockerTimeout, random_() % kMaxDelayCycles);
    QueueBetweenEvents(work);
  }
  // The kernel that reads the clock must not run beside the work.
  Synchronize();
  const float clock_hz = FinishWithClock(work.stream);
  return {
      .by_events = Elapsed(), .clock_hz = clock_hz, .was_held = hold && signals().timed_out == 0};
}

void Timer::QueueBetweenEvents(const Work& work) {
  Check(Cuda().cuEventRecordWithFlags(start_.get(), work.stream, CU_EVENT_RECORD_DEFAULT),
        "record an event");
  work.queue();
  Check(Cuda().cuEventRecordWithFlags(stop_.get(), work.stream, CU_EVENT_RECORD_DEFAULT),
        "record an event");
}

void Timer::Spin(CUstream stream, unsigned cycles) {
  QueueBlocker(stream, signals_ + sizeof(Signals), kBlockerTimeout, cycles);
}

void Timer::Flush(CUstream stream) {
  // Lines that a launcher marked as persisting would survive. Not every GPU has any.
  if (const CUresult result = Cuda().cuCtxResetPersistingL2Cache();
      result != CUDA_ERROR_NOT_SUPPORTED) {
    Check(result, "reset the L2 cache");
  }
  QueueOverFlushBuffer(stream, "gpubench_flush");
}

void Timer::QueueOverFlushBuffer(CUstream stream, const char* kernel) {
  const std::uint64_t count = flush_bytes_ / kFlushUnit;
  gpu_.LaunchOn(stream, kernel, (count + kThreads - 1) / kThreads, kThreads, flush_.get(), count);
}

void Timer::QueueBlocker(CUstream stream, CUdeviceptr signals, std::chrono::nanoseconds timeout,
                         unsigned delay_cycles) {
  gpu_.LaunchOn(stream, "gpubench_block_stream", 1, 1, signals, timeout.count(), delay_cycles);
}

float Timer::FinishWithClock(CUstream stream) {
  gpu_.LaunchOn(stream, "gpubench_clock", 1, 1, signals_, kClockSpan.count());
  // This, and not the reading of the events, is sure to report a fault.
  Synchronize();
  return static_cast<float>(1e9 * static_cast<double>(signals().cycles) /
                            static_cast<double>(signals().nanoseconds));
}

Seconds Timer::Elapsed() const {
  float milliseconds = 0;
  Check(Cuda().elapsed_time(&milliseconds, start_.get(), stop_.get()), "read the timer");
  return std::chrono::duration<double, std::milli>(milliseconds);
}

}  // namespace gpubench::worker::cuda
