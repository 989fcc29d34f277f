// c[m, n] = a[m, k] b[k, n], with bf16 activations a, int8 weights b and a float result: 2mnk
// operations. At m = 64 that is 128 for each byte of b, so reading b is the limit, and int8 halves
// it. At large m arithmetic is the limit.
#include <cuda_bf16.h>

#include "common/pack.cuh"
#include "tensor_cores/portable.cuh"

using Activations = Factor<__nv_bfloat16>;
using Weights = Factor<signed char, Major::kMN>;

// The definition: one thread an element.
__global__ void gemm_mixed_naive(const __nv_bfloat16* a, const signed char* b, float* c, int m,
                                 int n, int k) {
  const long long at = grid_thread();
  if (at < 1LL * m * n) c[at] = dot(Activations{a, m, k}, at / n, Weights{b, n, k}, at % n);
}

// One block a tile. Both factors become float on their way into shared memory.
__global__ void __launch_bounds__(tiled::kThreads)
    gemm_mixed_tiled(const __nv_bfloat16* a, const signed char* b, float* c, int m, int n, int k) {
  Work work;
  if (!DenseTiles<tiled::kSide, tiled::kSide>{m, n}.find(blockIdx.x, work)) return;
  tiled::product(Activations{a, m, k}, Weights{b, n, k}, c, work);
}
