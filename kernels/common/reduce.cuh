// Reductions whose result every thread gets.
#pragma once

#include <cmath>

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
  __device__ float2 operator()(float2 a, float2 b) const { return {a.x + b.x, a.y + b.y}; }
};

struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// The value of the lane whose number differs from this one's in `bits`.
template <typename Value>
__device__ Value shuffle_xor(Value value, int bits) {
  static_assert(sizeof(Value) % 4 == 0, "a shuffle moves words of 4 bytes");
  unsigned words[sizeof(Value) / 4];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned& word : words) word = __shfl_xor_sync(0xffffffff, word, bits);
  memcpy(&value, words, sizeof value);
  return value;
}

// Over the first kLanes lanes of a warp, and each further group of as many. The whole warp calls
// it.
template <int kLanes = 32, typename Value, typename Combine>
__device__ Value warp_reduce(Value value, Combine combine) {
#pragma unroll
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    value = combine(value, shuffle_xor(value, distance));
  }
  return value;
}

// Over a one-dimensional block of whole warps, all of which call it.
template <typename Value, typename Combine>
__device__ Value block_reduce(Value value, Value identity, Combine combine) {
  __shared__ Value of_warp[32];
  const unsigned lane = threadIdx.x % 32;
  value = warp_reduce(value, combine);
  // A slow warp may still be reading the previous reduction.
  __syncthreads();
  if (lane == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = identity;
  if (lane < blockDim.x / 32) value = of_warp[lane];
  return warp_reduce(value, combine);
}

template <typename Value>
__device__ Value block_sum(Value value) {
  return block_reduce(value, Value{}, Sum());
}

__device__ inline float block_max(float value) { return block_reduce(value, -INFINITY, Max()); }
