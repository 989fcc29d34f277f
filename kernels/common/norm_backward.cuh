// The gradients of layer normalisation, and with kCentred false those of RMS normalisation, whose
// means are zero and which has no bias. layer_norm/backward.cu has the formulas.
//
// A thread keeps the same 16 columns for all its rows, so their weights and sums stay in registers.
// It asks for its part of a row kStages - 1 rows early, which keeps the memory busy while the
// block waits for a row's sums.
#pragma once

#include "common/overlap.cuh"
#include "common/row.cuh"
#include "common/row_team.cuh"

// The teams along x take the rows in turn. A team has kBlocks blocks, and a thread for each 16
// columns. `partial` is [teams][cols] for dweight, and if kCentred as much again for dbias.
template <typename T, bool kCentred, int kBlocks, int kStages>
__global__ void __launch_bounds__(512, 1)
    norm_backward_pipelined(const T* __restrict__ x, const T* __restrict__ dy,
                            const T* __restrict__ weight, const float* __restrict__ means,
                            const float* __restrict__ rstds, T* __restrict__ dx,
                            float* __restrict__ partial, int rows, int cols) {
  constexpr int kWidth = 16 / sizeof(T);
  constexpr int kPacks = 16 / kWidth;
  using Values = Floats<kWidth>;
  const auto pack = [&](int k) -> int {
    return (blockIdx.y * kPacks + k) * blockDim.x + threadIdx.x;
  };
  const auto inside = [&](int k) { return pack(k) < cols / kWidth; };
  // A thread reads only the slots that it has filled, so they need no barrier.
  const auto slot = [&](int stage, int k) {
    return shared_base() + 16 * ((stage * 2 * kPacks + k) * blockDim.x + threadIdx.x);
  };
  const auto fetch = [&](int stage, int row) {
#pragma unroll
    for (int k = 0; k < kPacks && row < rows; ++k) {
      const int col = inside(k) ? pack(k) * kWidth : 0;
      copy_async(slot(stage, k), row_of(x, row, cols) + col, inside(k));
      copy_async(slot(stage, kPacks + k), row_of(dy, row, cols) + col, inside(k));
    }
    copy_commit();
  };
#pragma unroll
  for (int stage = 0; stage < kStages; ++stage) fetch(stage, blockIdx.x + stage * gridDim.x);
  let_next_launch_start();
  RowTeam<kBlocks> team(shared_base() + 32 * kStages * kPacks * blockDim.x);

  Values w[kPacks] = {}, dweight[kPacks] = {}, dbias[kPacks] = {};
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    if (inside(k)) w[k] = load_pack<kWidth>(weight, pack(k));
  }

  // Each lane holds the statistics of one of the next 32 rows. A load for each row would queue
  // behind the fetches, and the row would wait for it.
  float lanes_mean = 0;
  float lanes_rstd = 0;
  for (int row = blockIdx.x, turn = 0; row < rows; row += gridDim.x, ++turn) {
    if (turn % 32 == 0) {
      const int lanes_row = min(row + threadIdx.x % 32 * gridDim.x, rows - 1U);
      if (kCentred) lanes_mean = means[lanes_row];
      lanes_rstd = rstds[lanes_row];
    }
    const float mean = kCentred ? __shfl_sync(0xffffffff, lanes_mean, turn % 32) : 0;
    const float rstd = __shfl_sync(0xffffffff, lanes_rstd, turn % 32);
    const int stage = turn % kStages;
    copy_wait<kStages - 1>();
    Values n[kPacks], g[kPacks];
    float2 sums = {};
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      n[k] = Packed<T, kWidth>(shared_at<Packed<T, kWidth>>(slot(stage, k))).widen();
      g[k] = Packed<T, kWidth>(shared_at<Packed<T, kWidth>>(slot(stage, kPacks + k))).widen();
#pragma unroll
      for (int i = 0; i < kWidth; ++i) {
        n[k][i] = (n[k][i] - mean) * rstd;
        dweight[k][i] += g[k][i] * n[k][i];
        if (kCentred) dbias[k][i] += g[k][i];
        g[k][i] *= w[k][i];
        if (kCentred) sums.x += g[k][i];
        sums.y += g[k][i] * n[k][i];
      }
    }
    fetch(stage, row + kStages * gridDim.x);

    sums = team.sum(sums);
    const float mean_g = kCentred ? __fdividef(sums.x, cols) : 0;
    const float mean_gn = __fdividef(sums.y, cols);
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) g[k][i] = (g[k][i] - mean_g - n[k][i] * mean_gn) * rstd;
      if (inside(k)) store_pack(row_of(dx, row, cols), pack(k), g[k]);
    }
  }

#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    if (!inside(k)) continue;
    store_floats(row_of(partial, blockIdx.x, cols), pack(k), dweight[k]);
    if (kCentred) store_floats(row_of(partial, gridDim.x + blockIdx.x, cols), pack(k), dbias[k]);
  }
}
