// c = a b^T by cuBLAS: the same 2mnk operations, and the rate to match.
#include "tensor_cores/cublas.cuh"

template <typename T>
void gemm_cublas(const T* a, const T* b, T* c, int m, int n, int k, cudaStream_t stream) {
  cublas_product(Factor<T>{a, m, k}, Factor<T>{b, n, k}, c, stream);
}
