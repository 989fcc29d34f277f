// The second launch of a loss: the mean of its rows' losses.
#pragma once

#include "common/reduce.cuh"

// One thread.
__global__ void mean_naive(const float* values, float* mean, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += values[i];
  *mean = sum / count;
}

// One block. Unlike atomics, it adds in the same order every time and needs no zeroed output.
__global__ void __launch_bounds__(1024)
    mean_block(const float* __restrict__ values, float* __restrict__ mean, int count) {
  float sum = 0;
#pragma unroll 8
  for (int i = threadIdx.x; i < count; i += blockDim.x) sum += values[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0) *mean = sum / count;
}
