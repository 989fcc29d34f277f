// c[m, n] = a[m, k] times the transpose of b[n, k], as a linear layer computes it: 2mnk operations
// on mk + nk + mn elements. Arithmetic is the limit, once each load serves many products.
#include "common/pack.cuh"
#include "tensor_cores/portable.cuh"

// The definition: one thread an element, which loads two values for every product.
template <typename T>
__global__ void gemm_naive(const T* a, const T* b, T* c, int m, int n, int k) {
  const long long at = grid_thread();
  if (at < 1LL * m * n) c[at] = T(dot(Factor<T>{a, m, k}, at / n, Factor<T>{b, n, k}, at % n));
}

// One block a tile, so that each load serves 64 products.
template <typename T>
__global__ void __launch_bounds__(tiled::kThreads)
    gemm_tiled(const T* a, const T* b, T* c, int m, int n, int k) {
  Work work;
  if (!DenseTiles<tiled::kSide, tiled::kSide>{m, n}.find(blockIdx.x, work)) return;
  tiled::product(Factor<T>{a, m, k}, Factor<T>{b, n, k}, c, work);
}
