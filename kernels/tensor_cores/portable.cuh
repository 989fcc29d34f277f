// Matrix products without tensor cores: the definition, and a tiled form for any shape and device.
#pragma once

#include "tensor_cores/factor.cuh"
#include "tensor_cores/schedule.cuh"

// Element (i, j) of the product. In double, its own error is nothing beside any tolerance.
template <typename A, typename B>
__device__ float dot(A a, long long i, B b, long long j) {
  double sum = 0;
  for (int k = 0; k < a.depth; ++k) sum += double(a(i, k)) * b(j, k);
  return float(sum);
}

namespace tiled {

constexpr int kThreads = 256;
constexpr int kSide = 64;
constexpr int kDepth = 16;

// The padding spreads a K-major factor's writes over the banks, and keeps rows aligned.
using Slab = float[kDepth][kSide + 4];

// Neighbouring threads read neighbouring elements. Whatever lies outside the factor is zero.
template <typename T, Major kMajor>
__device__ void load(Slab& slab, Factor<T, kMajor> factor, int first, int first_k) {
#pragma unroll
  for (int done = 0; done < kSide * kDepth; done += kThreads) {
    const int at = done + threadIdx.x;
    const int i = kMajor == Major::kK ? at / kDepth : at % kSide;
    const int k = kMajor == Major::kK ? at % kDepth : at / kSide;
    const bool inside = first + i < factor.extent && first_k + k < factor.depth;
    slab[k][i] = inside ? factor(first + i, first_k + k) : 0;
  }
}

// A block computes a tile of kSide x kSide, and each thread 4 x 4 of that: 16 multiply-adds for
// two reads of shared memory.
template <typename A, typename B, typename Out>
__device__ void product(A a, B b, Out* c, Work work) {
  __shared__ alignas(16) Slab a_slab;
  __shared__ alignas(16) Slab b_slab;
  const int row = threadIdx.x / 16 * 4;
  const int col = threadIdx.x % 16 * 4;
  float sums[4][4] = {};
  for (int first_k = 0; first_k < a.depth; first_k += kDepth) {
    load(a_slab, a, work.row, first_k);
    load(b_slab, b, work.col, first_k);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int j = 0; j < 4; ++j) sums[i][j] += a_slab[k][row + i] * b_slab[k][col + j];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const long long c_row = work.row + row + i;
      const int c_col = work.col + col + j;
      if (c_row < work.end_row && c_col < b.extent) c[c_row * b.extent + c_col] = Out(sums[i][j]);
    }
  }
}

}  // namespace tiled
