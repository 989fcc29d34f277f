// Reductions whose result every thread gets.
#pragma once

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Over the first kLanes lanes of a warp, and each further group of as many. The whole warp calls
// it.
template <int kLanes = 32, typename Combine>
__device__ float warp_reduce(float value, Combine combine) {
#pragma unroll
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(0xffffffff, value, distance));
  }
  return value;
}

// Over one warp if kThreads is 32, and otherwise over a block of kThreads. Each Combine has its own
// shared memory, so only a second reduction of the same kind needs a barrier before it.
template <int kThreads, typename Combine>
__device__ float team_reduce(float value, Combine combine) {
  constexpr int kWarps = kThreads / 32;
  static_assert(kWarps > 0 && (kThreads & (kThreads - 1)) == 0, "use 32, 64, ... or 1024 threads");
  value = warp_reduce(value, combine);
  if constexpr (kWarps > 1) {
    __shared__ float of_warp[kWarps];
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = warp_reduce<kWarps>(of_warp[threadIdx.x % kWarps], combine);
  }
  return value;
}
