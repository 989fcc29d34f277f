// The second launch of a loss: the mean of its rows' losses.
#pragma once

#include "common/overlap.cuh"
#include "common/reduce.cuh"

// One thread.
__global__ void mean_naive(const float* values, float* mean, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i];
  *mean = sum / count;
}

// One block. Unlike atomics, it adds in the same order every time and needs no zeroed output.
__global__ void __launch_bounds__(1024) mean_block(const float* values, float* mean, int count) {
  constexpr int kAtOnce = 16;
  float sum = 0;
  await_launch_before();
#pragma unroll 1
  for (int first = threadIdx.x; first < count; first += kAtOnce * blockDim.x) {
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      const int i = first + k * blockDim.x;
      sum += i < count ? __ldcg(values + i) : 0;
    }
  }
  sum = block_sum(sum);
  if (threadIdx.x == 0) *mean = __fdividef(sum, count);
}
