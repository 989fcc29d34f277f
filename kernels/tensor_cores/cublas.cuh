// The products' peer, cuBLAS, with sums in float throughout. A variant that calls it links `cublas`
// and has a `setup` that calls cublas_setup. As a .cc file it needs only g++, which is quicker.
#pragma once

#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "tensor_cores/factor.cuh"
#include "tensor_cores/require.cuh"

inline void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

class Cublas {
 public:
  // It ends when the library is unloaded, which is once a round.
  static Cublas& get() {
    static Cublas cublas;
    return cublas;
  }

  cublasHandle_t on(cudaStream_t stream) {
    require(cublasSetStream(handle_, stream));
    // Setting the stream drops the workspace. Without one, cuBLAS allocates inside a graph.
    require(cublasSetWorkspace(handle_, workspace_, kWorkspaceBytes));
    return handle_;
  }

 private:
  // What NVIDIA recommends for sm_90.
  static constexpr size_t kWorkspaceBytes = 32 << 20;

  Cublas() {
    require(cublasCreate(&handle_));
    require(cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    require(cudaMalloc(&workspace_, kWorkspaceBytes));
  }
  ~Cublas() {
    cublasDestroy(handle_);
    cudaFree(workspace_);
  }

  cublasHandle_t handle_;
  void* workspace_;
};

inline void cublas_setup() { Cublas::get(); }

inline cudaDataType type_of(const float*) { return CUDA_R_32F; }
inline cudaDataType type_of(const __half*) { return CUDA_R_16F; }
inline cudaDataType type_of(const __nv_bfloat16*) { return CUDA_R_16BF; }

// cuBLAS is column-major, so it is asked for the transpose of c, with b as the left factor.
template <typename T, Major kA, Major kB, typename Out>
void cublas_product(Factor<T, kA> a, Factor<T, kB> b, Out* c, cudaStream_t stream) {
  const float one = 1;
  const float zero = 0;
  require(cublasGemmEx(
      Cublas::get().on(stream), kB == Major::kK ? CUBLAS_OP_T : CUBLAS_OP_N,
      kA == Major::kK ? CUBLAS_OP_N : CUBLAS_OP_T, b.extent, a.extent, a.depth, &one, b.data,
      type_of(b.data), b.cols(), a.data, type_of(a.data), a.cols(), &zero, c, type_of(c), b.extent,
      sizeof(T) == 4 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}
