// Shuffles, votes, matches and reductions within a warp.
#pragma once

#include "threads.h"

namespace gpubench::cpu {

inline unsigned Lane() { return ThreadRank() % kWarpSize; }

template <typename T>
T Shuffle(unsigned mask, T value, unsigned source) {
  static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
  Exchange exchange = {mask, 0, source, nullptr, 0};
  __builtin_memcpy(&exchange.value, &value, sizeof value);
  machine->exchange(exchange);
  __builtin_memcpy(static_cast<void*>(&value), &exchange.value, sizeof value);
  return value;
}

// The values of all lanes in a mask.
struct Gathered {
  template <typename T>
  Gathered(unsigned mask, T value) {
    Exchange exchange = {mask, 0, Lane(), values, 0};
    __builtin_memcpy(&exchange.value, &value, sizeof value);
    machine->exchange(exchange);
    own = exchange.value;
    present = exchange.present;
  }

  unsigned Holding(unsigned long long value) const {
    unsigned lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      lanes |= unsigned{values[lane] == value} << lane;
    return lanes & present;
  }

  unsigned long long values[kWarpSize];
  unsigned long long own;
  unsigned present;
};

template <typename T, typename Combine>
T Fold(unsigned mask, T value, Combine combine) {
  const Gathered all(mask, value);
  T result = static_cast<T>(all.values[__builtin_ctz(all.present)]);
  for (unsigned rest = all.present; (rest &= rest - 1) != 0;) {
    result = combine(result, static_cast<T>(all.values[__builtin_ctz(rest)]));
  }
  return result;
}

}  // namespace gpubench::cpu

inline void __syncwarp(unsigned mask = ~0U) { gpubench::cpu::Shuffle(mask, 0, 0); }
inline unsigned __activemask(GPUBENCH_SITE) { return gpubench::cpu::machine->converge(site); }

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return gpubench::cpu::Shuffle(mask, value,
                                (gpubench::cpu::Lane() & -width) | (source & (width - 1)));
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = gpubench::cpu::Lane();
  delta %= warpSize;
  return gpubench::cpu::Shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = gpubench::cpu::Lane();
  delta %= warpSize;
  return gpubench::cpu::Shuffle(mask, value,
                                lane % width + delta < unsigned(width) ? lane + delta : lane);
}

// A lane may read from an earlier segment, but not from a later one.
template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  const unsigned lane = gpubench::cpu::Lane();
  const unsigned source = (lane ^ flip) % warpSize;
  return gpubench::cpu::Shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
  return gpubench::cpu::Gathered(mask, vote != 0).Holding(1);
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <typename T>
unsigned __match_any_sync(unsigned mask, T value) {
  const gpubench::cpu::Gathered all(mask, value);
  return all.Holding(all.own);
}

template <typename T>
unsigned __match_all_sync(unsigned mask, T value, int* same) {
  const gpubench::cpu::Gathered all(mask, value);
  *same = all.Holding(all.own) == all.present;
  return *same ? mask : 0;
}

inline int __uni_sync(unsigned mask, int vote) {
  int same;
  __match_all_sync(mask, vote != 0, &same);
  return same;
}

#define GPUBENCH_REDUCE(name, T, combined)                                           \
  inline T __reduce_##name##_sync(unsigned mask, T value) {                          \
    return gpubench::cpu::Fold(mask, value, [](T a, T b) -> T { return combined; }); \
  }
GPUBENCH_REDUCE(add, unsigned, a + b)
GPUBENCH_REDUCE(add, int, unsigned(a) + b)
GPUBENCH_REDUCE(min, unsigned, a < b ? a : b)
GPUBENCH_REDUCE(min, int, a < b ? a : b)
GPUBENCH_REDUCE(max, unsigned, a < b ? b : a)
GPUBENCH_REDUCE(max, int, a < b ? b : a)
GPUBENCH_REDUCE(and, unsigned, (a & b))
GPUBENCH_REDUCE(or, unsigned, a | b)
GPUBENCH_REDUCE(xor, unsigned, a ^ b)
#undef GPUBENCH_REDUCE
