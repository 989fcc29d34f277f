// The fake driver's state, and the rules that every call is held to.
#pragma once

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/worker/cuda/kernels/signals.h"
#include "tests/server/worker/cuda/fake/fake.h"

// NOLINTBEGIN(bugprone-reserved-identifier): cuda.h names these, and leaves them to the driver.
struct CUctx_st {};

struct CUfunc_st {
  std::string name;
  // Offset and size.
  std::vector<std::pair<std::size_t, std::size_t>> parameters;
  std::map<CUfunction_attribute, int> attributes;
  bool has_run = false;
};

struct CUmod_st {
  std::map<std::string, std::shared_ptr<CUfunc_st>> functions;
  // Address and size.
  std::map<std::string, std::pair<CUdeviceptr, std::size_t>> variables;
};

struct CUgraph_st {
  std::vector<std::function<void()>> nodes;
};

struct CUgraphExec_st {
  std::vector<std::function<void()>> nodes;
};

struct CUstream_st {
  bool blocking = true;
};

struct CUevent_st {
  bool recorded = false;
  // Unset until the stream has reached it.
  std::optional<double> nanoseconds;
};
// NOLINTEND(bugprone-reserved-identifier)

namespace gpubench::fake {

constexpr int kMultiprocessors = 132;
constexpr int kMaxSharedBytes = 232448;
constexpr int kDefaultSharedBytes = 48 << 10;
constexpr double kLaunchNanoseconds = 2000;
constexpr double kBytesPerNanosecond = 1000;
constexpr double kCyclesPerNanosecond = 1.5;

// Thrown inside a call, which then returns `result`. With a `rule`, it is a violation.
struct Refusal {
  CUresult result;
  std::string rule = {};
};

void Require(bool holds, const std::string& rule, CUresult result = CUDA_ERROR_INVALID_VALUE);
void Violation(const std::string& text);
void Trace(const std::string& line);

// The live handles of one kind.
template <typename Object>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Object* Add(Object object) {
    Trace("+" + kind_);
    auto owned = std::make_shared<Object>(std::move(object));
    return live_.emplace(owned.get(), owned).first->first;
  }
  std::shared_ptr<Object> At(Object* handle) const {
    Require(live_.contains(handle), "not a live " + kind_, CUDA_ERROR_INVALID_HANDLE);
    return live_.at(handle);
  }
  void Remove(Object* handle) {
    At(handle);
    Trace("-" + kind_);
    live_.erase(handle);
  }
  void ReportLeaks() const {
    if (!live_.empty()) Violation("leaked " + std::to_string(live_.size()) + " of: " + kind_);
  }
  const auto& live() const { return live_; }

 private:
  std::string kind_;
  std::map<Object*, std::shared_ptr<Object>> live_;
};

struct Block {
  CUdeviceptr address = 0;
  std::vector<std::byte> bytes;
};

struct Capture {
  CUstream stream = nullptr;
  bool spoiled = false;
  CUgraph_st graph;
};

// A kernel, a copy or a memset that has run, in simulated nanoseconds.
struct Activity {
  enum class Kind : std::uint8_t { kKernel, kCopy, kMemset };
  Kind kind;
  std::string name;
  double start;
  double end;
  bool is_beside;
};

struct State {
  bool initialised = false;
  // The index of each visible GPU.
  std::vector<int> gpus;
  int retained = 0;

  Handles<Block> memory{"memory"};
  Handles<Block> pinned{"pinned memory"};
  Handles<CUmod_st> modules{"module"};
  Handles<CUstream_st> streams{"stream"};
  Handles<CUevent_st> events{"event"};
  Handles<CUgraph_st> graphs{"graph"};
  Handles<CUgraphExec_st> executables{"executable graph"};
  // The start and size of each buffer that was poisoned, and has not been written since.
  std::map<CUdeviceptr, std::size_t> poisoned;

  // Work that runs in order: that of one blocking stream at a time, with the default stream
  // between.
  std::deque<std::function<void()>> queue;
  // The stream of the last work in the queue; null for the default one, or if there is none.
  CUstream queue_stream = nullptr;
  // What other streams have taken since the last wait for all of them.
  double nanoseconds_beside = 0;
  // The last stream blocker in the queue, unless it soon gives up by itself.
  const volatile worker::cuda::Signals* blocker = nullptr;
  std::optional<Capture> capture;
  double nanoseconds = 0;
  CUresult fault = CUDA_SUCCESS;
  bool fault_reported = false;
  // Whether the work that is running is on a stream beside the queue.
  bool is_beside = false;
  // Told of all that runs. The fake CUPTI sets it.
  std::function<void(const Activity&)> observer;
};

State& Now();
CUcontext& CurrentContext();

enum class Needs : std::uint8_t {
  kDriver,
  kContext,
  // Also waits for all queued work, which is wrong behind a stream blocker or during a capture.
  kIdle,
};

// Runs the body of the exported function `name`.
CUresult Call(const char* name, Needs needs, const std::function<void()>& body);

bool StreamIsBlocked();
// Runs the queue, and throws its fault.
void Drain();
// Queues or captures `work`.
void Submit(CUstream stream, std::function<void()> work);
// Spends the time of a launch, and then runs `body`, which spends its own.
void RunActivity(Activity::Kind kind, const std::string& name, const std::function<void()>& body);

// New device memory, full of rubbish, at an address that the host cannot read.
Block* Reserve(std::size_t size);
void Release(CUdeviceptr address);
// Where a range of one allocation really is. A violation if it is not inside one.
std::byte* Resolve(CUdeviceptr address, std::size_t size);

// A violation unless its module is loaded.
std::shared_ptr<CUfunc_st> FunctionAt(CUfunction handle);

// One launch, with a copy of its parameters.
struct Launch {
  std::shared_ptr<CUfunc_st> function;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  // Each in the low bytes of a word.
  std::vector<std::uint64_t> arguments;
};

// Carries out a kernel of the worker, or simulates one of a user.
void Execute(const Launch& launch);

}  // namespace gpubench::fake
