// The second pass of a split product.
#pragma once

#include "common/overlap.cuh"
#include "tensor_cores/ptx/mma.cuh"

// c = the sum of `parts` matrices of `count` elements, always in the same order. A thread along x
// takes four elements, and those along y share out the parts, so that few loads wait for others.
__global__ void __launch_bounds__(256)
    add_parts(const float4* sums, __half* c, int count, int parts) {
  __shared__ float4 of_thread[256];
  const auto add = [](float4& to, float4 more) {
    to = {to.x + more.x, to.y + more.y, to.z + more.z, to.w + more.w};
  };
  const int packs = count / 4;
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  float4 total = {};
  await_launch_before();
#pragma unroll 4
  for (int part = threadIdx.y; part < parts && at < packs; part += blockDim.y) {
    add(total, __ldcg(sums + 1LL * part * packs + at));
  }
  of_thread[threadIdx.y * blockDim.x + threadIdx.x] = total;
  __syncthreads();
  if (threadIdx.y != 0 || at >= packs) return;
  for (int y = 1; y < blockDim.y; ++y) add(total, of_thread[y * blockDim.x + threadIdx.x]);
  reinterpret_cast<uint2*>(c)[at] = {round_pair<__half>(total.x, total.y),
                                     round_pair<__half>(total.z, total.w)};
}
