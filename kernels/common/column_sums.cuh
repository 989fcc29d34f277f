// Sums down the columns of a matrix whose rows are spread over the blocks, as the gradient of a
// weight is. Each block sums its own rows in shared memory, and a second launch adds the blocks'
// sums. There are no atomics, so the result is the same every time.
#pragma once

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
    constexpr int kPiece = kWidth < 4 ? kWidth : 4;
    for (int pack = threadIdx.x; pack < packs_; pack += blockDim.x) {
#pragma unroll
      for (int first = 0; first < kWidth; first += kPiece) {
        Floats<kPiece> sums;
#pragma unroll
        for (int i = 0; i < kPiece; ++i) sums[i] = at(pack, first + i);
        store_pack(row + first, pack * (kWidth / kPiece), sums);
      }
    }
  }

 private:
  static constexpr int kSpan = 32 * kWidth;

  float* shared_;
  int packs_;
};

// total = the sum of the `blocks` rows of `partial`. A block of 32 x 8 threads takes 32 columns.
template <typename T>
__device__ void add_partial_sums(const float* partial, T* total, int blocks, int cols) {
  constexpr int kWarps = 8;
  __shared__ float of_warp[kWarps][32];
  const int col = blockIdx.x * 32 + threadIdx.x;
  float sum = 0;
  if (col < cols) {
#pragma unroll 8
    for (int row = threadIdx.y; row < blocks; row += kWarps) sum += row_of(partial, row, cols)[col];
  }
  of_warp[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y != 0 || col >= cols) return;
#pragma unroll
  for (int warp = 1; warp < kWarps; ++warp) sum += of_warp[warp][threadIdx.x];
  total[col] = T(sum);
}
