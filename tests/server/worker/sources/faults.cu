// Kernels that no GPU would run to their end.
#include <cassert>
#include <cstdio>

__global__ void divergent(int*) {
  if (threadIdx.x < 16) __syncthreads();
  __syncthreads();
}

__global__ void absent_lane(int* count) {
  if (threadIdx.x != 3) *count = __shfl_sync(0xffffffff, 1, 0);
  __syncthreads();
}

__global__ void outside_mask(int*) { __syncwarp(1); }

__global__ void waits_for_later_block(int* count) {
  if (blockIdx.x == 1) atomicExch(count, 1);
  while (atomicAdd(count, 0) == 0) continue;
}

__global__ void misaligned(int* count) { *reinterpret_cast<float4*>(count + 1) = float4{}; }

__global__ void wild(int* count) {
  if (threadIdx.x == 5) count[-100000] = 1;
}

__global__ void deep(int* count) {
  volatile char local[4 << 20];
  local[*count] = 1;
}

__global__ void past_shared(int*) {
  extern __shared__ int shared[];
  shared[threadIdx.x] = 1;
}

__global__ void asserts(int* count) {
  printf("last words");
  assert(*count == 1);
}

__global__ void traps(int*) { __trap(); }
