// Scans over the lanes of a group, and the operations that they and reduce() take.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define GPUBENCH_OPERATION(name, result)            \
  template <typename T>                             \
  struct name {                                     \
    T operator()(T a, T b) const { return result; } \
  };
GPUBENCH_OPERATION(plus, a + b)
GPUBENCH_OPERATION(less, b < a ? b : a)
GPUBENCH_OPERATION(greater, a < b ? b : a)
GPUBENCH_OPERATION(bit_and, (a & b))
GPUBENCH_OPERATION(bit_or, a | b)
GPUBENCH_OPERATION(bit_xor, a ^ b)

template <typename T, typename Operation = plus<T>>
T inclusive_scan(const coalesced_group& group, T value, Operation combine = {}) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const T earlier = group.shfl_up(value, delta);
    if (group.thread_rank() >= delta) value = combine(earlier, value);
  }
  return value;
}

template <typename T, typename Operation = plus<T>>
T exclusive_scan(const coalesced_group& group, T value, Operation combine = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

}  // namespace cooperative_groups
