// The rows of a[m, k] fall into groups, and group g is multiplied by the transpose of b[g, n, k],
// as the experts of a mixture are. It ends before row ends[g], and the last one at m. That is 2mnk
// operations, but each group reads its own b: under about 300 rows a group, memory is the limit.
#include <cuda_bf16.h>

#include "common/pack.cuh"
#include "tensor_cores/portable.cuh"

using T = __nv_bfloat16;

// The definition: one thread an element.
__global__ void grouped_gemm_naive(const T* a, const T* b, const int* ends, T* c, int groups, int m,
                                   int n, int k) {
  const long long at = grid_thread();
  if (at >= 1LL * m * n) return;
  long long group = 0;
  while (group < groups - 1 && ends[group] <= at / n) ++group;
  c[at] = T(dot(Factor<T>{a, m, k}, at / n, Factor<T>{b + group * n * k, n, k}, at % n));
}

// One block a tile. Only the device knows the groups, so the grid allows each a ragged row of
// tiles.
__global__ void __launch_bounds__(tiled::kThreads)
    grouped_gemm_tiled(const T* a, const T* b, const int* ends, T* c, int groups, int m, int n,
                       int k) {
  Work work;
  if (!GroupedTiles<tiled::kSide, tiled::kSide>{ends, groups, n}.find(blockIdx.x, work)) return;
  tiled::product(Factor<T>{a, m, k}, Factor<T>{b + 1LL * work.group * n * k, n, k}, c, work);
}
