// A row's maximum and its sum of exponentials, in one pass.
#pragma once

#include <cfloat>

#include "common/reduce.cuh"
#include "common/row.cuh"

struct Normalizer {
  float top;
  // Of exp(x - top).
  float sum;
};

// Each thread rescales its sum to its maximum so far. The whole block calls it.
template <int kWidth, int kPacks, typename T>
__device__ Normalizer find_normalizer(const T* row, int cols) {
  // Finite, so that a masked element of -inf never meets inf - inf.
  float own_top = -FLT_MAX;
  float sum = 0;
  const auto add = [&](int, Floats<kWidth> x) {
    const float before = own_top;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) own_top = fmaxf(own_top, x[i]);
    sum *= __expf(before - own_top);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) sum += __expf(x[i] - own_top);
  };
  stream_packs<kWidth, kPacks>(add, cols, row);
  const float top = block_max(own_top);
  return {top, block_sum(sum * __expf(own_top - top))};
}
