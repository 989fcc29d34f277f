// y = 2x over 32 rows of 32 elements, through structs, a tensor map, and blocks that wait for each
// other.
#include <cooperative_groups.h>
#include <cuda.h>

struct Operands {
  const float* x;
  float2 factors;
  float* y;
};
__constant__ Operands fixed;

__device__ void apply(const Operands& operands) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  operands.y[i] = (operands.factors.x - operands.factors.y) * operands.x[i];
}

__global__ void by_struct(Operands operands) { apply(operands); }
__global__ void by_constant_struct() { apply(fixed); }

// Each block reads what another has written.
__global__ void by_grid_barrier(const float* x, float* y, float* turned) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  turned[1023 - i] = x[i];
  cooperative_groups::this_grid().sync();
  y[1023 - i] = 2 * turned[i];
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
// A block loads 8 rows. Under the 128-byte swizzle, a row's 16-byte chunks are permuted by its
// number.
__global__ void by_tensor_map(const __grid_constant__ CUtensorMap map, float* y) {
  __shared__ alignas(1024) float tile[8][32];
  __shared__ unsigned long long arrived;
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrived));
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;" ::"r"(barrier) : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{%2, %3}], [%4];" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(tile))),
        "l"(&map), "r"(0), "r"(8 * blockIdx.x), "r"(barrier)
        : "memory");
  }
  __syncthreads();
  for (unsigned is_done = 0; is_done == 0;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
        : "=r"(is_done)
        : "r"(barrier)
        : "memory");
  }
  const unsigned row = threadIdx.x / 32;
  y[blockIdx.x * blockDim.x + threadIdx.x] = 2 * tile[row][threadIdx.x % 32 ^ 4 * row];
}
#endif
