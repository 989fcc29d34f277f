// A TmaPipeline as a kernel, and its launcher.
#pragma once

#include "tensor_cores/ptx/launch.cuh"
#include "tensor_cores/tma_pipeline.cuh"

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
  launch(min(most_tiles, launch.resident()), make_map(boxes_of<typename Engine::A>(a)),
         make_map(boxes_of<typename Engine::B, kCluster>(b, groups)), output, tiles, a.depth);
}
