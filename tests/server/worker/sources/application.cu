// A whole program, as people write it for nvcc.
#include <cuda.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <mma.h>

#include <cstdio>
#include <vector>

#include "test/launch.cuh"

__global__ void with_ptx(int* count) { asm volatile("mov.u32 %0, %%laneid;" : "=r"(*count)); }

__global__ void with_tensor_cores(float* c) {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> sum;
  nvcuda::wmma::fill_fragment(sum, 0.0f);
  nvcuda::wmma::store_matrix_sync(c, sum, 16, nvcuda::wmma::mem_row_major);
}

__global__ void plain(int* count) {
  float kept = 1;
  asm volatile("" : "+f"(kept));
  atomicAdd(count, sizeof(R"x(<<<")x") * kept);
}

void launches(int* count) {
  int* staged = nullptr;
  cudaMalloc(&staged, sizeof(int));
  cudaMemsetAsync(staged, 0, sizeof(int));
  nested::launch_from_header(staged);
  const dim3 blockDim(2, 2);
  int evaluated = 0;
  if (evaluated != 0)
    return;
  else
    ::nested::add<int, (200 >> 1)><<<dim3(1), blockDim, 0, 0>>>(staged + evaluated++, 0);
  void (*table[])(int*) = {plain};
  (*table[0])<<<1, 1>>>(staged);
  cudaMemcpy(count, staged, sizeof(int), cudaMemcpyDeviceToDevice);
  cudaFree(staged);
  *count += 1000 * evaluated;
}

void refused(int* count) {
  plain<<<1, 2000>>>(count);
  *count += cudaGetLastError() == cudaErrorInvalidConfiguration;
  plain<<<1, 1, 100000>>>(count);
  *count += cudaGetLastError() != cudaSuccess;
  cudaFuncSetAttribute(plain, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000);
  plain<<<1, 1, 100000>>>(count);
  *count += cudaGetLastError() == cudaSuccess;
}

__global__ void crashes() { __trap(); }

void hides_a_fault(int*) {
  try {
    crashes<<<1, 1>>>();
  } catch (...) {
    return;
  }
}

int main() {
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<int> host(properties.multiProcessorCount);
  int* device;
  cudaMallocManaged((void**)&device, sizeof(int));
  cudaEventRecord(start);
  with_ptx<<<1, 32>>>(device);
  cudaEventRecord(stop);
  float milliseconds;
  cudaEventElapsedTime(&milliseconds, start, stop);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
}
