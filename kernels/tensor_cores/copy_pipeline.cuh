// Feeds an engine by cp.async: the threads that multiply one stage have first asked for a later
// one. The factors' rows, and c's, must be a multiple of 16 bytes long.
#pragma once

#include "tensor_cores/mma_engine.cuh"
#include "tensor_cores/ptx/wgmma.cuh"
#include "tensor_cores/staging.cuh"

// Starts to copy the tile of `factor` at line `first` and `first_k`, with zeros outside the factor.
template <typename Of, int kThreads = kEngineThreads>
__device__ void copy_tile(unsigned to, Factor<typename Of::Element, Of::kMajor> factor, int first,
                          int first_k) {
  constexpr int kInRow = Of::kWidth / 16;
  constexpr int kRowsAtOnce = kThreads / kInRow;
  static_assert(kRowsAtOnce % 8 == 0, "a thread's rows must share their swizzle");
  const int own_row = threadIdx.x / kInRow;
  const int own_byte = threadIdx.x % kInRow * 16;
  const int row = (Of::kTransposed ? first_k : first) + own_row;
  const int col = (Of::kTransposed ? first : first_k) + own_byte / sizeof(*factor.data);
  const int rows_left = col < factor.cols() ? factor.rows() - row : 0;
  const auto* from = factor.data + 1LL * row * factor.cols() + col;
  to += Of::offset(own_row, own_byte);
#pragma unroll
  for (int i = 0; i < Of::kRows; i += kRowsAtOnce) {
    copy_async(to + i * kPanelWidth, from, i < rows_left);
    from += 1LL * kRowsAtOnce * factor.cols();
  }
}

// One block's product. Its dynamic shared memory holds kStages of A and B, and later the results.
template <typename Engine, int kStages>
class CopyPipeline {
  using A = typename Engine::A;
  using B = typename Engine::B;

 public:
  using FactorA = Factor<typename A::Element, A::kMajor>;
  using FactorB = Factor<typename B::Element, B::kMajor>;

  // Sums over one of `parts` shares of K.
  __device__ void multiply(FactorA a, FactorB b, Work work, int part = 0, int parts = 1) {
    const Steps steps = share_of(cdiv(a.depth, A::kDepth), part, parts);
    int to_fill = 0;
    // Past the end it commits empty groups, so that the count to wait for stays the same.
    const auto fill = [&](int step) {
      const unsigned stage = next_stage(to_fill);
      if (step < steps.end) {
        copy_tile<A>(stage, a, work.row, step * A::kDepth);
        copy_tile<B>(stage + A::kBytes, b, work.col, step * A::kDepth);
      }
      copy_commit();
    };
#pragma unroll 1
    for (int i = 0; i < kAhead; ++i) fill(steps.first + i);

    int to_use = 0;
#pragma unroll 1
    for (int step = steps.first; step < steps.end; ++step) {
      copy_wait<kAhead - 1>();
      // An engine that reads on after multiply is wgmma.
      if constexpr (Engine::kBusyStages > 0) fence_async_reads();
      // Now this stage is whole, and no warp still reads the one to be filled.
      __syncthreads();
      fill(step + kAhead);
      const unsigned stage = next_stage(to_use);
      engine_.multiply(stage, stage + A::kBytes);
    }
    engine_.finish();
  }

  // The sums as T, ready to be drained.
  template <typename T>
  __device__ Staging<T, A::kLines, B::kLines, kEngineThreads> results() const {
    const Staging<T, A::kLines, B::kLines, kEngineThreads> staging{shared_base()};
    static_assert(staging.kBytes <= kStages * kStageBytes, "the results need more stages");
    __syncthreads();
    engine_.for_each_pair(
        [&](int row, int col, float first, float second) { staging.put(row, col, first, second); });
    __syncthreads();
    return staging;
  }

 private:
  static constexpr int kStageBytes = A::kBytes + B::kBytes;
  static constexpr int kAhead = kStages - 1 - Engine::kBusyStages;
  static_assert(kAhead > 0, "this engine needs more stages");

  __device__ static unsigned next_stage(int& cursor) {
    const unsigned address = shared_base() + cursor * kStageBytes;
    cursor = cursor + 1 == kStages ? 0 : cursor + 1;
    return address;
  }

  Engine engine_;
};
