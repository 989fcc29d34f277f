// The instructions of sm_80: cp.async, ldmatrix and mma.sync. Addresses of type unsigned are in
// shared memory.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <typename T>
constexpr bool kIsHalf = false;
template <>
constexpr bool kIsHalf<__half> = true;

// Whether there is store_matrices.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && !defined(GPUBENCH_CPU)
constexpr bool kStoresMatrices = true;
#else
constexpr bool kStoresMatrices = false;
#endif

// The reverse of load_matrices, from sm_90 on.
__device__ inline void store_matrices(unsigned row, const unsigned (&from)[4]);

#ifdef GPUBENCH_CPU
#include "tensor_cores/models/mma.cuh"
#else

// The address of the block's dynamic shared memory.
__device__ inline unsigned shared_base() {
  extern __shared__ __align__(1024) unsigned char dynamic_shared[];
  return __cvta_generic_to_shared(dynamic_shared);
}

template <typename T>
__device__ T& shared_at(unsigned address) {
  return *static_cast<T*>(__cvta_shared_to_generic(address));
}

// Starts a copy of 16 bytes past L1. Unless `inside`, it reads nothing and writes zeros.
__device__ inline void copy_async(unsigned to, const void* from, bool inside) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
               "r"(inside ? 16 : 0)
               : "memory");
}

__device__ inline void copy_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all of this thread's groups of copies but the last kPending.
template <int kPending>
__device__ void copy_wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

// Four matrices of 8 x 8 16-bit elements, of which each lane names one row.
template <bool kTransposed>
__device__ void load_matrices(unsigned (&to)[4], unsigned row) {
#define LDMATRIX(trans)                                                                 \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" trans ".shared.b16 {%0,%1,%2,%3}, [%4];" \
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])                     \
               : "r"(row)                                                               \
               : "memory")
  if constexpr (kTransposed) {
    LDMATRIX(".trans");
  } else {
    LDMATRIX("");
  }
#undef LDMATRIX
}

__device__ inline void store_matrices(unsigned row, const unsigned (&from)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(row),
               "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
               : "memory");
}

// sums += a b, for one step of 16 x 8. A float counts as TF32: its last 13 bits are ignored.
template <typename T>
__device__ void mma(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
#define MMA(shape, type)                                                    \
  asm volatile("mma.sync.aligned." shape ".row.col.f32." type "." type      \
               ".f32 "                                                      \
               "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"      \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
  if constexpr (sizeof(T) == 4) {
    MMA("m16n8k8", "tf32");
  } else if constexpr (kIsHalf<T>) {
    MMA("m16n8k16", "f16");
  } else {
    MMA("m16n8k16", "bf16");
  }
#undef MMA
}

// Two values of a 16-bit type, in the order that they have in memory.
template <typename T>
__device__ unsigned round_pair(float first, float second) {
  unsigned pair;
  if constexpr (kIsHalf<T>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  }
  return pair;
}

// One instruction, where exp2f spends three more on results that are nearly zero.
__device__ inline float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

#endif
