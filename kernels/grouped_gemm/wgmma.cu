// The grouped product on Hopper. Resident blocks deal out the tiles of all groups, so a small group
// leaves no multiprocessor idle. A ragged tile multiplies rows of the next group too and drops
// them, which wastes half a row of tiles a group on average.
#include "tensor_cores/tma_output.cuh"
#include "tensor_cores/tma_product.cuh"
#include "tensor_cores/wgmma_engine.cuh"

using T = __nv_bfloat16;

template <int kTileN, int kStages>
void grouped_gemm_wgmma(const T* a, const T* b, const int* ends, T* c, int groups, int m, int n,
                        int k, cudaStream_t stream) {
  using Engine = WgmmaEngine<Operand<T, 128>, Operand<T, kTileN>>;
  launch_tma_product<Engine, kStages, 1>(Factor<T>{a, m, k}, Factor<T>{b, n, k}, groups,
                                         TmaOutput<Engine, kStages>(c, m, n),
                                         GroupedTiles<128, kTileN>{ends, groups, n},
                                         (cdiv(m, 128) + groups - 1) * cdiv(n, kTileN), stream);
}
