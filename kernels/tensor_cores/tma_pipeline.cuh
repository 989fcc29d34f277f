// Feeds an engine by TMA. A block stays for tile after tile, so the producer fills the ring for the
// next one while the consumers store the last. The blocks of a cluster take tiles that lie one
// below the other, and share the loads of b.
#pragma once

#include "tensor_cores/ring.cuh"
#include "tensor_cores/schedule.cuh"

// No share of K may be empty.
// `Output` has the bytes of shared memory that it wants, put(engine, work, address) and finish().
template <typename Engine, int kStages, int kCluster, typename Output>
struct TmaPipeline {
  using A = typename Engine::A;
  using B = typename Engine::B;
  using Stages = Ring<kStages, A::kBytes + B::kBytes, kCluster>;
  static constexpr int kSharedBytes = Stages::kBytes + Output::kBytes + Stages::kBarrierBytes;

  template <typename Tiles>
  __device__ static void run(const TensorMap& a, const TensorMap& b, const Output& output,
                             Tiles tiles, int depth) {
    const unsigned staging = shared_base() + Stages::kBytes;
    Stages ring(shared_base(), staging + Output::kBytes);
    if (threadIdx.x == 0) ring.init();
    if (threadIdx.x == kEngineThreads) {
      prefetch_map(a);
      prefetch_map(b);
    }
    publish_barriers<kCluster>();

    Work work;
    Steps steps;
    const auto find = [&](int index) {
      if (!tiles.find(index, work)) return false;
      if (kCluster > 1) work.row += cluster_rank() * A::kLines;
      steps = share_of(cdiv(depth, A::kDepth), work.part, work.parts);
      return true;
    };
    if (warpgroup() == kEngineThreads / 128) {
      give_registers();
      if (threadIdx.x != kEngineThreads) return;
      for (int index = blockIdx.x; find(index); index += gridDim.x) {
#pragma unroll 1
        for (int step = steps.first; step < steps.end; ++step) {
          const Slot slot = ring.claim();
          slot.load<A>(a, work.row, step * A::kDepth);
          slot.load<B, kCluster>(b, work.col, step * A::kDepth, work.group, A::kBytes);
        }
      }
      if (kCluster > 1) ring.outlast_consumers();
    } else {
      take_registers();
      for (int index = blockIdx.x; find(index); index += gridDim.x) {
        Engine engine;
#pragma unroll 1
        for (int step = steps.first; step < steps.end; ++step) {
          const unsigned stage = ring.take();
          engine.multiply(stage, stage + A::kBytes);
          if (step > steps.first || Engine::kBusyStages == 0) ring.release();
        }
        engine.finish();
        if (Engine::kBusyStages > 0) ring.release();
        output.put(engine, work, staging);
      }
      output.finish();
    }
  }
};
