// Feeds an engine by TMA. A block stays for tile after tile, so the producer fills the ring for the
// next one while the consumers store the last. The blocks of a cluster take tiles that lie one
// below the other, and share the loads of b.
#pragma once

#include "tensor_cores/ring.cuh"
#include "tensor_cores/schedule.cuh"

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
    publish_barriers<kCluster>();

    const auto find = [&](int index, Work& work) {
      if (!tiles.find(index, work)) return false;
      if (kCluster > 1) work.row += cluster_rank() * A::kLines;
      return true;
    };
    Work work;
    if (warpgroup() == kEngineThreads / 128) {
      give_registers();
      if (threadIdx.x != kEngineThreads) return;
      for (int index = blockIdx.x; find(index, work); index += gridDim.x) {
#pragma unroll 1
        for (int k = 0; k < depth; k += A::kDepth) {
          const Slot slot = ring.claim();
          slot.load<A>(a, work.row, k);
          slot.load<B, kCluster>(b, work.col, k, work.group, A::kBytes);
        }
      }
      if (kCluster > 1) ring.outlast_consumers();
    } else {
      take_registers();
      for (int index = blockIdx.x; find(index, work); index += gridDim.x) {
        Engine engine;
#pragma unroll 1
        for (int k = 0; k < depth; k += A::kDepth) {
          const unsigned stage = ring.take();
          engine.multiply(stage, stage + A::kBytes);
          if (k > 0 || Engine::kBusyStages == 0) ring.release();
        }
        engine.finish();
        if (Engine::kBusyStages > 0) ring.release();
        output.put(engine, work, staging);
      }
      output.finish();
    }
  }
};

// Tiles is DenseTiles or GroupedTiles, of a whole cluster's rows.
template <typename Pipeline, typename Output, typename Tiles>
__global__ void __launch_bounds__(kRingThreads, 1)
    tma_product(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
                const __grid_constant__ Output output, Tiles tiles, int depth) {
  Pipeline::run(a, b, output, tiles, depth);
}

// b is the first of `groups` factors. There are at most `most_tiles` tiles.
template <typename Engine, int kStages, int kCluster, typename FactorA, typename FactorB,
          typename Output, typename Tiles>
void launch_tma_product(FactorA a, FactorB b, int groups, const Output& output, Tiles tiles,
                        int most_tiles, cudaStream_t stream) {
  using Pipeline = TmaPipeline<Engine, kStages, kCluster, Output>;
  ClusterLaunch<tma_product<Pipeline, Output, Tiles>, kRingThreads, Pipeline::kSharedBytes,
                kCluster>
      launch(stream);
  launch(min(most_tiles, launch.resident()), map_of<typename Engine::A>(a),
         map_of<typename Engine::B, kCluster>(b, groups), output, tiles, a.depth);
}
