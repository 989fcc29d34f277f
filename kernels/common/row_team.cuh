// Sums over the kBlocks blocks that share a row, with one wait for each row. The blocks are a
// cluster along y, and have up to 16 warps each.
#pragma once

#include "common/reduce.cuh"
#include "tensor_cores/ptx/mma.cuh"
#ifndef GPUBENCH_CPU
#include "tensor_cores/ptx/barrier.cuh"
#endif

// Every warp leaves its sum with every block. Rows use two sets of slots in turn: a warp that is
// two rows on has waited for the sums of the row between, which each warp sends after it has read.
template <int kBlocks>
class RowTeam {
 public:
  static constexpr int kSlots = 16 * kBlocks;
  static constexpr int kBytes = 2 * (kSlots + 1) * 8;

  // All threads of the team make one, with kBytes of shared memory at `address`.
  __device__ explicit RowTeam(unsigned address) : address_(address) {
#ifndef GPUBENCH_CPU
    if constexpr (kBlocks > 1) {
      if (threadIdx.x < 2) barrier_init(address + 16 * kSlots + 8 * threadIdx.x, 1);
      publish_barriers<kBlocks>();
    }
#endif
  }

  __device__ float2 sum(float2 own) {
    const unsigned lane = threadIdx.x % 32;
    const unsigned warps = blockDim.x / 32;
    const unsigned slots = address_ + turn_ % 2 * 8 * kSlots;
    share(warp_reduce(own, Sum()), slots + 8 * (blockIdx.y * warps + threadIdx.x / 32));
    ++turn_;
    float2 total = {};
#pragma unroll
    for (int slot = 0; slot < kSlots; slot += 32) {
      if (slot + lane < kBlocks * warps)
        total = Sum()(total, shared_at<float2>(slots + 8 * (slot + lane)));
    }
    return warp_reduce(total, Sum());
  }

 private:
  // Returns when all slots of this turn are filled.
  __device__ void share(float2 of_warp, unsigned slot) const {
    const unsigned lane = threadIdx.x % 32;
    if constexpr (kBlocks == 1) {
      if (lane == 0) shared_at<float2>(slot) = of_warp;
      __syncthreads();
    } else {
#ifndef GPUBENCH_CPU
      // The cluster's own barrier would first wait for the last row's stores to arrive.
      const unsigned barrier = address_ + 16 * kSlots + turn_ % 2 * 8;
      if (threadIdx.x == 0) barrier_arrive_expecting(barrier, kBlocks * blockDim.x / 32 * 8);
      if (lane < kBlocks) send_to(lane, slot, of_warp, barrier);
      barrier_wait(barrier, turn_ / 2 % 2);
#endif
    }
  }

  unsigned address_;
  unsigned turn_ = 0;
};
