// A thread's place in its grid, its barriers, and the link to the worker's scheduler.
#pragma once

#include <time.h>

#include "../../machine.h"
#include "vectors.h"

// The scheduler sets these whenever it switches threads.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
constexpr int warpSize = gpubench::cpu::kWarpSize;

// None of these is defined. The linker names one only if an entry reaches it.
namespace gpubench::needs_gpu {
void inline_PTX();
void tensor_cores();
void a_barrier_across_blocks();
}  // namespace gpubench::needs_gpu

namespace gpubench::cpu {

inline const Machine* machine;
inline unsigned polls;
inline unsigned idle_polls;
alignas(1024) inline unsigned char dynamic_shared[kMaxSharedBytes + kSharedGuardBytes];

// What an `extern __shared__` array is bound to.
struct DynamicShared {
  template <typename Array>
  operator Array&() const {
    return *reinterpret_cast<Array*>(dynamic_shared);
  }
};

// A build that omits lines defines it as 0.
#ifndef GPUBENCH_LINE
#define GPUBENCH_LINE __builtin_LINE()
#endif

// As a default argument, this is where the call stands.
inline Site Here(const char* file = __builtin_FILE(), int line = GPUBENCH_LINE) {
  return {file, line};
}

[[noreturn]] inline void Fault(const char* what, Site site) {
  if (machine != nullptr) machine->fault(what, site);
  __builtin_abort();
}

// For whatever a thread may do over and over while it waits for another.
inline void Poll() {
  ++idle_polls;
  if (++polls % 256 == 0) machine->yield();
}

inline unsigned ThreadRank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

inline long long Nanoseconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

}  // namespace gpubench::cpu

extern "C" __attribute__((visibility("default"), used)) inline const gpubench::cpu::Module*
gpubench_attach(const gpubench::cpu::Machine* machine) {
  static const gpubench::cpu::Module variables = {&threadIdx,
                                                  &blockIdx,
                                                  &blockDim,
                                                  &gridDim,
                                                  gpubench::cpu::dynamic_shared,
                                                  &gpubench::cpu::idle_polls};
  gpubench::cpu::machine = machine;
  return &variables;
}

// What -fsanitize=alignment calls. Its first argument begins with a file and a line.
extern "C" __attribute__((used)) inline void __ubsan_handle_type_mismatch_v1_abort(void* site,
                                                                                   void*) {
  gpubench::cpu::Fault("accessed a misaligned address", *static_cast<gpubench::cpu::Site*>(site));
}

#define GPUBENCH_SITE gpubench::cpu::Site site = gpubench::cpu::Here()

[[noreturn]] inline void __trap(GPUBENCH_SITE) { gpubench::cpu::Fault("called __trap()", site); }

inline void __syncthreads(GPUBENCH_SITE) { gpubench::cpu::machine->barrier(false, site); }
inline int __syncthreads_count(int vote, GPUBENCH_SITE) {
  return gpubench::cpu::machine->barrier(vote != 0, site).yes;
}
inline int __syncthreads_or(int vote, GPUBENCH_SITE) {
  return __syncthreads_count(vote, site) != 0;
}
inline int __syncthreads_and(int vote, GPUBENCH_SITE) {
  return __syncthreads_count(!vote, site) == 0;
}

inline void __threadfence() { gpubench::cpu::Poll(); }
inline void __threadfence_block() { gpubench::cpu::Poll(); }
inline void __threadfence_system() { gpubench::cpu::Poll(); }

// CUDA allows a sleep of no time at all.
inline void __nanosleep(unsigned) {
  gpubench::cpu::idle_polls += 4;
  gpubench::cpu::machine->yield();
}

// Ticks at 1 GHz. A thread that watches the clock is not stuck.
inline long long clock64() {
  gpubench::cpu::idle_polls = 0;
  return gpubench::cpu::Nanoseconds();
}
