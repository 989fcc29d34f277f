// The definition of c[m, n] = a b in f16, with each factor in either layout: one thread an element,
// which loads two values for each of its k products.
#include <cuda_fp16.h>

#include "common/pack.cuh"
#include "tensor_cores/portable.cuh"

template <Major kA, Major kB>
__global__ void split_k_naive(const __half* a, const __half* b, __half* c, int m, int n, int k) {
  const long long at = grid_thread();
  if (at >= 1LL * m * n) return;
  c[at] = __half(dot(Factor<__half, kA>{a, m, k}, at / n, Factor<__half, kB>{b, n, k}, at % n));
}
