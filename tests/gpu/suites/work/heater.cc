// A product of random bf16 matrices, which draws all the power that a GPU may.
#include <cublas_v2.h>

#include <stdexcept>

namespace {

void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

struct Handle {
  Handle() { require(cublasCreate(&value)); }
  ~Handle() { cublasDestroy(value); }

  cublasHandle_t value = nullptr;
};

}  // namespace

void heat(const void* a, void* c, int n) {
  static const Handle handle;
  const float one = 1;
  const float zero = 0;
  require(cublasGemmEx(handle.value, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, a, CUDA_R_16BF, n, a,
                       CUDA_R_16BF, n, &zero, c, CUDA_R_16BF, n, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
}
