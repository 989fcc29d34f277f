// Stores a WgmmaEngine's results by TMA, so that they leave while the next tile is multiplied. Each
// warp sends its own 16 rows, a box of 128 bytes at a time, and waits for no other warp.
#pragma once

#include "tensor_cores/ptx/launch.cuh"
#include "tensor_cores/ring.cuh"
#include "tensor_cores/staging.cuh"

// It takes the shared memory that kStages of the Engine leave.
template <typename Engine, int kStages>
class TmaOutput {
  using T = typename Engine::A::Element;
  static constexpr int kBoxCols = kPanelWidth / sizeof(T);
  using Box = Staging<T, 16, kBoxCols, 32>;
  static constexpr int kBoxes = Engine::B::kLines / kBoxCols;
  static constexpr int kWarps = kEngineThreads / 32;
  static constexpr int kRoom =
      (226 * 1024 - kStages * (Engine::A::kBytes + Engine::B::kBytes)) / (kWarps * Box::kBytes);
  static_assert(kRoom >= 2, "these stages leave no room for the results");
  // A warp's boxes take turns in these, which divide kBoxes.
  static constexpr int kBuffers = kRoom >= 4 && kBoxes >= 4 ? 4 : 2;

 public:
  static constexpr int kBytes = kWarps * kBuffers * Box::kBytes;

  TmaOutput(T* c, int m, int n) : map_(make_map({c, sizeof(T), n, m, 1, 16})), c_(c), n_(n) {}

  __device__ void put(const Engine& engine, Work work, unsigned address) const {
    const unsigned warp = threadIdx.x / 32;
    const unsigned lane = threadIdx.x % 32;
    work.row += 16 * warp;
#pragma unroll
    for (int i = 0; i < kBoxes; ++i, work.col += kBoxCols) {
      const Box box{address + (warp * kBuffers + i % kBuffers) * Box::kBytes};
      if (lane == 0) store_wait<kBuffers - 1>();
      __syncwarp();
      box.put_tiles(engine.sums() + i * kBoxCols / 8);
      fence_async_reads();
      __syncwarp();
      // TMA stops at the end of c, but would run on from one group into the next.
      if (work.row + 16 > work.end_row) {
        box.store(c_, n_, work);
      } else if (lane == 0) {
        tma_store(map_, work.col, work.row, box.address);
      }
      if (lane == 0) store_commit();
    }
  }

  // Shared memory must last until it has been read.
  __device__ void finish() const {
    if (threadIdx.x % 32 == 0) store_wait<0>();
  }

 private:
  TensorMap map_;
  T* c_;
  int n_;
};
