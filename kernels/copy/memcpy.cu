// y = x by the CUDA runtime: the same bytes as copy.cu moves, and the rate to match.
#include <cuda_runtime.h>

#include <stdexcept>

void copy_memcpy(const float* x, float* y, long long n, cudaStream_t stream) {
  const cudaError_t error =
      cudaMemcpyAsync(y, x, n * sizeof(float), cudaMemcpyDeviceToDevice, stream);
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}
