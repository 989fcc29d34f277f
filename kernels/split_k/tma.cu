// c = a b as in split_k.cu, but fed by TMA as gemm/wgmma.cu is, with one block on each
// multiprocessor. A launcher would take nvcc several seconds, so a `setup` makes the tensor maps.
#include "split_k/add_parts.cuh"
#include "tensor_cores/staging.cuh"
#include "tensor_cores/tma_pipeline.cuh"
#include "tensor_cores/wgmma_engine.cuh"

__device__ TensorMap map_of_a;
__device__ TensorMap map_of_b;

// Each share of K has a matrix of its own. A warp stores its 16 rows, 128 bytes of each at a time.
template <typename T>
struct PartsOutput {
  static constexpr int kBoxCols = kPanelWidth / sizeof(T);
  using Box = Staging<T, 16, kBoxCols, 32>;
  static constexpr int kBytes = kEngineThreads / 32 * Box::kBytes;

  T* parts;
  int m;
  int n;

  template <typename Engine>
  __device__ void put(const Engine& engine, Work work, unsigned address) const {
    const Box box{address + threadIdx.x / 32 * Box::kBytes};
    work.row += threadIdx.x / 32 * 16;
#pragma unroll
    for (int col = 0; col < Engine::B::kLines; col += kBoxCols, work.col += kBoxCols) {
      box.put_tiles(engine.sums() + col / 8);
      __syncwarp();
      box.store(parts + 1LL * work.part * m * n, n, work);
      __syncwarp();
    }
  }

  __device__ void finish() const {}
};

template <Major kA, Major kB, int kTileN, int kCluster>
__global__ void write_maps(const __half* a, const __half* b, void*, int m, int n, int k) {
  write_map<2>(map_of_a, boxes_of<Operand<__half, 128, kA>>({a, m, k}));
  write_map<2>(map_of_b, boxes_of<Operand<__half, kTileN, kB>, kCluster>({b, n, k}));
}

// The blocks along x are each tile's shares of K, and those along y are a cluster.
template <Major kA, Major kB, int kTileN, int kCluster, int kStages, typename Out>
__global__ void __launch_bounds__(kRingThreads, 1)
    split_k_tma(const __half*, const __half*, Out* parts, int m, int n, int k) {
  using Engine = WgmmaEngine<Operand<__half, 128, kA>, Operand<__half, kTileN, kB>>;
  let_next_launch_start();
  if (threadIdx.x == kEngineThreads) {
    acquire_map(map_of_a);
    acquire_map(map_of_b);
  }
  const DenseTiles<128 * kCluster, kTileN> tiles{m, n};
  TmaPipeline<Engine, kStages, kCluster, PartsOutput<Out>>::run(
      map_of_a, map_of_b, {parts, m, n},
      SplitTiles<128 * kCluster, kTileN>{tiles, static_cast<int>(gridDim.x) / tiles.count()}, k);
}
