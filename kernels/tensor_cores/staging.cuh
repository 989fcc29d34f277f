// Results leave through shared memory. A lane holds only pairs of neighbours, and there they become
// whole rows, which go out 16 bytes a thread.
#pragma once

#include "tensor_cores/layout.cuh"
#include "tensor_cores/ptx/mma.cuh"
#include "tensor_cores/schedule.cuh"

// A tile of results at `address`, which a warp or a block of kThreads fills and then drains.
template <typename T, int kRows, int kCols, int kThreads>
struct Staging {
  using Layout = Tile<kRows, kCols * sizeof(T)>;
  static constexpr int kBytes = Layout::kBytes;

  unsigned address;

  // Element `col` of a row, and the next.
  __device__ void put(int row, int col, float first, float second) const {
    const unsigned to = address + Layout::offset(row, col * sizeof(T));
    if constexpr (sizeof(T) == 4) {
      shared_at<float2>(to) = {first, second};
    } else {
      shared_at<unsigned>(to) = round_pair<T>(first, second);
    }
  }

  // A warp's results for 16 rows, from as many tiles of 8 columns as fit.
  __device__ void put_tiles(const float (*sums)[4]) const {
    const unsigned lane = threadIdx.x % 32;
    if constexpr (sizeof(T) == 2 && kStoresMatrices) {
#pragma unroll
      for (int j = 0; j < kCols / 8; j += 2) {
        store_matrices(
            address + Layout::offset(lane % 16, 16 * (j + lane / 16)),
            {round_pair<T>(sums[j][0], sums[j][1]), round_pair<T>(sums[j][2], sums[j][3]),
             round_pair<T>(sums[j + 1][0], sums[j + 1][1]),
             round_pair<T>(sums[j + 1][2], sums[j + 1][3])});
      }
    } else {
#pragma unroll
      for (int j = 0; j < kCols / 8; ++j) {
        put(result_row(lane, 0), 8 * j + result_col(lane), sums[j][0], sums[j][1]);
        put(result_row(lane, 1), 8 * j + result_col(lane), sums[j][2], sums[j][3]);
      }
    }
  }

  // Calls emit(index, chunk) for each 16 bytes that fall inside a matrix of `cols` columns, with
  // the index there of their first element. A chunk is a float4 whatever T is.
  template <typename Emit>
  __device__ void drain(int cols, Work work, Emit emit) const {
    constexpr int kInRow = Layout::kWidth / 16;
    const int col = threadIdx.x % kInRow * (16 / sizeof(T));
#pragma unroll
    for (int first = 0; first < kRows; first += kThreads / kInRow) {
      const int row = first + threadIdx.x % kThreads / kInRow;
      const float4 chunk = shared_at<float4>(address + Layout::offset(row, col * sizeof(T)));
      if (work.row + row < work.end_row && work.col + col < cols) {
        emit(1LL * (work.row + row) * cols + work.col + col, chunk);
      }
    }
  }

  __device__ void store(T* matrix, int cols, Work work) const {
    drain(cols, work, [&](long long index, float4 chunk) {
      *reinterpret_cast<float4*>(matrix + index) = chunk;
    });
  }
};
