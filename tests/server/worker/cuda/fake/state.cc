#include "tests/server/worker/cuda/fake/state.h"

#include <utility>

namespace gpubench::fake {
namespace {

void Append(const char* variable, const std::string& line) {
  const char* path = std::getenv(variable);
  if (std::FILE* file = path == nullptr ? nullptr : std::fopen(path, "ae")) {
    std::fputs((line + "\n").c_str(), file);
    std::fclose(file);
  }
}

void Spoil(CUresult result, const std::string& rule) {
  Now().capture->spoiled = true;
  throw Refusal{result, rule};
}

void Admit(const std::string& name, Needs needs) {
  State& state = Now();
  Require(state.initialised, "called before cuInit", CUDA_ERROR_NOT_INITIALIZED);
  Require(!state.fault_reported, "called after a sticky fault", state.fault);
  if (needs == Needs::kDriver) return;
  Require(CurrentContext() != nullptr && state.retained > 0, "no current context",
          CUDA_ERROR_INVALID_CONTEXT);
  if (state.fault != CUDA_SUCCESS) throw Refusal{state.fault};
  if (needs == Needs::kContext) return;
  if (state.capture) Spoil(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not allowed during a capture");
  // A GPU would go on once the stream blocker had given up, and so does this.
  if (StreamIsBlocked()) Violation(name + ": waits behind a stream blocker");
  Drain();
}

}  // namespace

State& Now() {
  // Never destroyed, since other libraries' destructors may still call.
  static State& state = *new State;
  return state;
}

CUcontext& CurrentContext() {
  thread_local CUcontext context = nullptr;
  return context;
}

void Require(bool holds, const std::string& rule, CUresult result) {
  if (!holds) throw Refusal{result, rule};
}

void Violation(const std::string& text) {
  std::fprintf(stderr, "fake CUDA: violation: %s\n", text.c_str());
  Append("FAKE_CUDA_VIOLATIONS", text);
}

void Trace(const std::string& line) { Append("FAKE_CUDA_TRACE", line); }

CUresult Call(const char* name, Needs needs, const std::function<void()>& body) {
  try {
    Admit(name, needs);
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    if (!refusal.rule.empty()) Violation(name + (": " + refusal.rule));
    Now().fault_reported |= refusal.result == Now().fault;
    return refusal.result;
  }
}

bool StreamIsBlocked() { return Now().blocker != nullptr && Now().blocker->open == 0; }

void Drain() {
  State& state = Now();
  state.blocker = nullptr;
  state.queue_stream = nullptr;
  try {
    for (const auto& work : std::exchange(state.queue, {})) work();
  } catch (const Refusal& refusal) {
    state.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    throw Refusal{state.fault, refusal.rule};
  }
}

void Submit(CUstream stream, std::function<void()> work) {
  State& state = Now();
  const bool legacy = stream == nullptr || stream == CU_STREAM_LEGACY;
  const bool blocking = legacy || state.streams.At(stream)->blocking;
  if (state.capture && state.capture->stream == stream) {
    if (state.capture->spoiled) throw Refusal{CUDA_ERROR_STREAM_CAPTURE_INVALIDATED};
    state.capture->graph.nodes.push_back(std::move(work));
  } else if (state.capture && legacy && state.capture->stream->blocking) {
    Spoil(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "uses the default stream during a capture");
  } else if (legacy ||
             (blocking && (state.queue_stream == nullptr || state.queue_stream == stream))) {
    state.queue_stream = legacy ? nullptr : stream;
    state.queue.push_back(std::move(work));
  } else {
    // It runs beside the queue, whose events see none of its time.
    const double before = state.nanoseconds;
    state.is_beside = true;
    work();
    state.is_beside = false;
    state.nanoseconds_beside += std::exchange(state.nanoseconds, before) - before;
  }
}

void RunActivity(Activity::Kind kind, const std::string& name, const std::function<void()>& body) {
  State& state = Now();
  const double offset = state.is_beside ? state.nanoseconds_beside : 0;
  const double start = state.nanoseconds += kLaunchNanoseconds;
  body();
  if (state.observer)
    state.observer({kind, name, start + offset, state.nanoseconds + offset, state.is_beside});
}

}  // namespace gpubench::fake
