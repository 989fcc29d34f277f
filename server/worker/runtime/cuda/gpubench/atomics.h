// Atomics, and loads and stores with cache hints. Threads never run at the same moment here, so
// plain accesses serve.
#pragma once

#include "threads.h"

namespace gpubench::cpu {

// Keeps a parameter out of deduction, so that its argument may convert.
template <typename T>
struct Same {
  using Type = T;
};

// Returns the old value.
template <typename T>
T Replace(T* address, T value) {
  const T old = *address;
  *address = value;
  if (__builtin_memcmp(&old, &value, sizeof old) != 0) idle_polls = 0;
  Poll();
  return old;
}

}  // namespace gpubench::cpu

#define GPUBENCH_ATOMIC_SCOPE(name, T, updated)         \
  inline T name(T* address, T value) {                  \
    [[maybe_unused]] const T old = *address;            \
    return gpubench::cpu::Replace<T>(address, updated); \
  }
#define GPUBENCH_ATOMIC(name, T, updated)         \
  GPUBENCH_ATOMIC_SCOPE(name, T, updated)         \
  GPUBENCH_ATOMIC_SCOPE(name##_block, T, updated) \
  GPUBENCH_ATOMIC_SCOPE(name##_system, T, updated)
#define GPUBENCH_ATOMIC_INTEGERS(name, updated) \
  GPUBENCH_ATOMIC(name, int, updated)           \
  GPUBENCH_ATOMIC(name, unsigned, updated)      \
  GPUBENCH_ATOMIC(name, unsigned long long, updated)

GPUBENCH_ATOMIC_INTEGERS(atomicAdd, 0U + old + value)
GPUBENCH_ATOMIC_INTEGERS(atomicExch, value)
GPUBENCH_ATOMIC_INTEGERS(atomicMin, value < old ? value : old)
GPUBENCH_ATOMIC_INTEGERS(atomicMax, value > old ? value : old)
GPUBENCH_ATOMIC_INTEGERS(atomicAnd, (old & value))
GPUBENCH_ATOMIC_INTEGERS(atomicOr, old | value)
GPUBENCH_ATOMIC_INTEGERS(atomicXor, old ^ value)
GPUBENCH_ATOMIC(atomicAdd, float, old + value)
GPUBENCH_ATOMIC(atomicAdd, double, old + value)
GPUBENCH_ATOMIC(atomicAdd, float2, make_float2(old.x + value.x, old.y + value.y))
GPUBENCH_ATOMIC(atomicAdd, float4,
                make_float4(old.x + value.x, old.y + value.y, old.z + value.z, old.w + value.w))
GPUBENCH_ATOMIC(atomicSub, int, 0U + old - value)
GPUBENCH_ATOMIC(atomicSub, unsigned, old - value)
GPUBENCH_ATOMIC(atomicExch, float, value)
GPUBENCH_ATOMIC(atomicMin, long long, value < old ? value : old)
GPUBENCH_ATOMIC(atomicMax, long long, value > old ? value : old)
GPUBENCH_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
GPUBENCH_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)

#define GPUBENCH_CAS(name)                                                           \
  template <typename T>                                                              \
  T name(T* address, typename gpubench::cpu::Same<T>::Type expected,                 \
         typename gpubench::cpu::Same<T>::Type value) {                              \
    return gpubench::cpu::Replace(address, *address == expected ? value : *address); \
  }
GPUBENCH_CAS(atomicCAS)
GPUBENCH_CAS(atomicCAS_block)
GPUBENCH_CAS(atomicCAS_system)

#define GPUBENCH_LOAD(name)  \
  template <typename T>      \
  T name(const T* address) { \
    return *address;         \
  }
GPUBENCH_LOAD(__ldg)
GPUBENCH_LOAD(__ldca)
GPUBENCH_LOAD(__ldcg)
GPUBENCH_LOAD(__ldcs)
GPUBENCH_LOAD(__ldlu)

template <typename T>
T __ldcv(const T* address) {
  gpubench::cpu::Poll();
  return *address;
}

#define GPUBENCH_STORE(name)                                           \
  template <typename T>                                                \
  void name(T* address, typename gpubench::cpu::Same<T>::Type value) { \
    *address = value;                                                  \
  }
GPUBENCH_STORE(__stwb)
GPUBENCH_STORE(__stcg)
GPUBENCH_STORE(__stcs)
GPUBENCH_STORE(__stwt)
