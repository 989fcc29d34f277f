// Sums down the columns of a matrix whose rows are spread over the blocks, as the gradient of a
// weight is. Each block sums its own rows in shared memory, and a second launch adds the blocks'
// sums. There are no atomics, so the result is the same every time.
#pragma once

#include "common/overlap.cuh"
#include "common/row.cuh"

// A thread touches only the columns of its own packs (see row.cuh), so nothing needs a barrier.
template <int kWidth>
class ColumnSums {
 public:
  // The floats of shared memory that one of these takes.
  __device__ static int size(int cols) { return (cols + kSpan - 1) / kSpan * kSpan; }

  __device__ ColumnSums(float* shared, int cols) : shared_(shared), packs_(cols / kWidth) {
    for (int pack = threadIdx.x; pack < packs_; pack += blockDim.x) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) at(pack, i) = 0;
    }
  }

  // A warp's lanes lie side by side, each in a bank of its own.
  __device__ float& at(unsigned pack, int i) const {
    return shared_[pack / 32 * kSpan + pack % 32 + i * 32];
  }

  __device__ void store(float* row) const {
    for (int pack = threadIdx.x; pack < packs_; pack += blockDim.x) {
      Floats<kWidth> sums;
#pragma unroll
      for (int i = 0; i < kWidth; ++i) sums[i] = at(pack, i);
      store_floats(row, pack, sums);
    }
  }

 private:
  static constexpr int kSpan = 32 * kWidth;

  float* shared_;
  int packs_;
};

// total = the sum of the `blocks` rows of `partial`. A block takes 32 columns, and its
// warps, which lie along y, share out the rows.
template <typename T>
__device__ void add_partial_sums(const float* partial, T* total, int blocks, int cols) {
  __shared__ float of_warp[32][32];
  const int col = blockIdx.x * 32 + threadIdx.x;
  float sum = 0;
  await_launch_before();
  if (col < cols) {
#pragma unroll 8
    for (int row = threadIdx.y; row < blocks; row += blockDim.y)
      sum += __ldcg(row_of(partial, row, cols) + col);
  }
  of_warp[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || col >= cols) return;
#pragma unroll 8
  for (int warp = 1; warp < blockDim.y; ++warp) sum += of_warp[warp][threadIdx.x];
  total[col] = T(sum);
}
