// c = a b^T on Hopper. At full rate a tile of 128 x 256 takes 48 bytes from L2 in each cycle, which
// is more than L2 gives every block at once. A cluster of two shares b and takes 32, and then the
// tensor cores and the power that they draw are the limit.
#include "tensor_cores/tma_output.cuh"
#include "tensor_cores/tma_product.cuh"
#include "tensor_cores/wgmma_engine.cuh"

template <typename T, int kTileN, int kStages, int kCluster>
void gemm_wgmma(const T* a, const T* b, T* c, int m, int n, int k, cudaStream_t stream) {
  using Engine = WgmmaEngine<Operand<T, 128>, Operand<T, kTileN>>;
  const DenseTiles<128 * kCluster, kTileN> tiles{m, n};
  launch_tma_product<Engine, kStages, kCluster>(Factor<T>{a, m, k}, Factor<T>{b, n, k}, 1,
                                                TmaOutput<Engine, kStages>(c, m, n), tiles,
                                                tiles.count(), stream);
}
