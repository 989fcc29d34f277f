// A ring of stages in shared memory. One thread, the producer, has TMA fill them, and the eight
// warps that consume them never meet at a barrier. Each thread keeps its own Ring, as a cursor.
#pragma once

#include "tensor_cores/layout.cuh"
#include "tensor_cores/mma_engine.cuh"
#include "tensor_cores/ptx/tma.cuh"

// Two warpgroups of consumers, and one around the producer.
constexpr int kRingThreads = kEngineThreads + 128;

// For tiles of `matrices` factors like this one, each of which kBlocks load together.
template <typename Of, int kBlocks = 1>
__host__ __device__ Boxes boxes_of(Factor<typename Of::Element, Of::kMajor> factor,
                                   int matrices = 1) {
  return {factor.data, sizeof(*factor.data), factor.cols(), factor.rows(),
          matrices,    Of::kRows / kBlocks};
}

// A stage that the producer may fill.
struct Slot {
  unsigned address;
  unsigned barrier;

  // Starts to load the tile at line `first` and `first_k`, `offset` bytes into the stage. Each of
  // kBlocks blocks loads a share of its rows for all of them.
  template <typename Of, int kBlocks = 1>
  __device__ void load(const TensorMap& map, int first, int first_k, int matrix = 0,
                       unsigned offset = 0) const {
    const int row = kBlocks == 1 ? 0 : cluster_rank() * (Of::kRows / kBlocks);
#pragma unroll
    for (int byte = 0; byte < Of::kWidth; byte += kPanelWidth) {
      const int col = byte / sizeof(typename Of::Element);
      tma_load<kBlocks>(address + offset + Of::offset(row, byte), map,
                        (Of::kTransposed ? first : first_k) + col,
                        (Of::kTransposed ? first_k : first) + row, matrix, barrier);
    }
  }
};

// In a cluster, a stage is free once the consumers of every block have released it.
template <int kStages, int kStageBytes, int kCluster = 1>
class Ring {
 public:
  static constexpr int kBytes = kStages * kStageBytes;
  static constexpr int kBarrierBytes = 16 * kStages;

  __device__ Ring(unsigned stages, unsigned barriers) : stages_(stages), barriers_(barriers) {}

  // For one thread, before publish_barriers.
  __device__ void init() const {
    for (int stage = 0; stage < kStages; ++stage) {
      barrier_init(full(stage), 1);
      barrier_init(empty(stage), kCluster * kEngineThreads / 32);
    }
  }

  // The producer waits for a free stage, all of whose bytes must then be loaded.
  __device__ Slot claim() {
    barrier_wait(empty(next_), parity_ ^ 1);
    const unsigned barrier = full(next_);
    barrier_arrive_expecting(barrier, kStageBytes);
    return {advance(), barrier};
  }

  // The producer keeps its block alive for as long as another may still release a stage to it.
  __device__ void outlast_consumers() {
    for (int i = 0; i < kStages; ++i, advance()) barrier_wait(empty(next_), parity_ ^ 1);
  }

  // A consumer waits for the next stage, and gets its address.
  __device__ unsigned take() {
    barrier_wait(full(next_), parity_);
    return advance();
  }

  // A warp has finished with the oldest stage that it holds.
  __device__ void release() {
    const unsigned lane = threadIdx.x % 32;
    if constexpr (kCluster == 1) {
      if (lane == 0) barrier_arrive(empty(oldest_));
    } else {
      if (lane < kCluster) barrier_arrive_at(empty(oldest_), lane);
    }
    oldest_ = oldest_ + 1 == kStages ? 0 : oldest_ + 1;
  }

 private:
  __device__ unsigned full(int stage) const { return barriers_ + 16 * stage; }
  __device__ unsigned empty(int stage) const { return full(stage) + 8; }

  __device__ unsigned advance() {
    const unsigned address = stages_ + next_ * kStageBytes;
    if (++next_ == kStages) {
      next_ = 0;
      parity_ ^= 1;
    }
    return address;
  }

  unsigned stages_;
  unsigned barriers_;
  int next_ = 0;
  int oldest_ = 0;
  unsigned parity_ = 0;
};
