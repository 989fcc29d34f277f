// The engine of sm_90a. Two warpgroups take 64 rows each, and the tensor cores read both factors
// straight from shared memory. One stage is always queued behind the one that they are working on.
#pragma once

#include "tensor_cores/mma_engine.cuh"
#include "tensor_cores/ptx/wgmma.cuh"

template <typename OperandA, typename OperandB>
class WgmmaEngine {
 public:
  using A = OperandA;
  using B = OperandB;
  static constexpr int kBusyStages = 1;
  static_assert(A::kLines == 128, "two warpgroups have 128 rows");

  __device__ WgmmaEngine() { pin(sums_); }

  __device__ void multiply(unsigned a, unsigned b) {
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < A::kSteps; ++step) {
      wgmma<A, B>(sums_, A::descriptor(a, row_, step), B::descriptor(b, 0, step));
    }
    wgmma_commit();
    wgmma_wait<kBusyStages>();
  }

  __device__ void finish() {
    wgmma_wait<0>();
    pin(sums_);
  }

  template <typename Visit>
  __device__ void for_each_pair(Visit visit) const {
    visit_pairs(sums_, threadIdx.x / 32 * 16, 0, visit);
  }

  // The warp's 16 rows.
  __device__ const auto& sums() const { return sums_; }

 private:
  const int row_ = 64 * warpgroup();
  float sums_[B::kLines / 8][4] = {};
};
