// cuBLAS has no product of bf16 and int8, so b is converted first. That moves 5 bytes for each
// weight where the fused variants move 1: most of the time at m = 64, and little of it at large m.
#include "common/pack.cuh"
#include "tensor_cores/cublas.cuh"

using Narrow = Pack<signed char, 8>;
using Wide = Pack<__nv_bfloat16, 8>;

__global__ void widen(const Narrow* from, Wide* to, long long packs) {
  const long long at = grid_thread();
  if (at >= packs) return;
  const Narrow narrow = from[at];
  Wide wide;
#pragma unroll
  for (int i = 0; i < Wide::width; ++i) wide.at[i] = __nv_bfloat16(float(narrow.at[i]));
  to[at] = wide;
}

void gemm_mixed_cublas(const __nv_bfloat16* a, const signed char* b, __nv_bfloat16* wide, float* c,
                       int m, int n, int k, cudaStream_t stream) {
  const long long packs = 1LL * k * n / Wide::width;
  widen<<<(packs + 255) / 256, 256, 0, stream>>>(reinterpret_cast<const Narrow*>(b),
                                                 reinterpret_cast<Wide*>(wide), packs);
  require(cudaGetLastError());
  cublas_product(Factor<__nv_bfloat16>{a, m, k}, Factor<__nv_bfloat16, Major::kMN>{wide, n, k}, c,
                 stream);
}
