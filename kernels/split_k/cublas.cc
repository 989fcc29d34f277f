// c = a b by cuBLAS, which splits K as it sees fit: the same bytes, and the time to beat.
#include "tensor_cores/cublas.cuh"

template <Major kA, Major kB>
void split_k_cublas(const __half* a, const __half* b, __half* c, int m, int n, int k,
                    cudaStream_t stream) {
  cublas_product(Factor<__half, kA>{a, m, k}, Factor<__half, kB>{b, n, k}, c, stream);
}
