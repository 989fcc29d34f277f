// y = 2x over 1,024 elements, by each feature of a launch.
#include <cooperative_groups.h>

__constant__ float factor;

__device__ unsigned element() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void plain(const float* x, float* y) { y[element()] = 2 * x[element()]; }

__global__ void in_double(const double* x, double* y) { y[element()] = 2 * x[element()]; }

__global__ void wrong(const float* x, float* y) {
  y[element()] = 2 * x[element()] + (element() == 777);
}

__global__ void through_shared(const float* x, float* y) {
  extern __shared__ volatile float tile[];
  tile[16383 - threadIdx.x] = x[element()];
  y[element()] = 2 * tile[16383 - threadIdx.x];
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__global__ void by_cluster_size(const float* x, float* y) {
  y[element()] = cooperative_groups::this_cluster().num_blocks() * x[element()];
}
#endif

__global__ void by_symbol(const float* x, float* y) { y[element()] = factor * x[element()]; }

#ifndef __CUDACC_RTC__
void launch_by_symbol(const float* x, float* y) { by_symbol<<<4, 256>>>(x, y); }
#endif
