// What feeds wgmma: the Tensor Memory Accelerator.
#pragma once

#include "tensor_cores/ptx/wgmma.cuh"

// Row-major matrices, one after another. TMA moves boxes of 128 bytes by `box_rows` between them
// and a panel of a Tile. It reads zeros outside a matrix, and writes nothing there.
struct Boxes {
  const void* data;
  unsigned element_bytes;
  int cols;
  int rows;
  int matrices;
  int box_rows;
};

#ifdef GPUBENCH_CPU
#include "tensor_cores/models/tma.cuh"
#else
#include "tensor_cores/ptx/barrier.cuh"

// A CUtensorMap, whose header NVRTC cannot read.
struct alignas(128) TensorMap {
  unsigned long long words[16];
};

// Makes in global memory what make_map does on the host. Other kernels call acquire_map first.
template <unsigned kElementBytes>
__device__ void write_map(TensorMap& map, const Boxes& boxes) {
  map = {};
  const unsigned long long address = __cvta_generic_to_global(&map);
  const unsigned long long row_bytes = 1ULL * boxes.cols * kElementBytes;
#define REPLACE(field, operands, ...)                                                             \
  asm volatile("tensormap.replace.tile." field " [%0], " operands ";" ::"l"(address), __VA_ARGS__ \
               : "memory")
#define REPLACE_EACH(field, first, second, third)           \
  REPLACE(field ".global.b1024.b32", "0, %1", "r"(first));  \
  REPLACE(field ".global.b1024.b32", "1, %1", "r"(second)); \
  REPLACE(field ".global.b1024.b32", "2, %1", "r"(third))
  REPLACE("global_address.global.b1024.b64", "%1", "l"(boxes.data));
  // One less than the number of dimensions.
  REPLACE("rank.global.b1024.b32", "%1", "n"(2));
  REPLACE_EACH("box_dim", 128 / kElementBytes, boxes.box_rows, 1);
  REPLACE_EACH("global_dim", boxes.cols, boxes.rows, boxes.matrices);
  REPLACE_EACH("element_stride", 1, 1, 1);
  REPLACE("global_stride.global.b1024.b64", "0, %1", "l"(row_bytes));
  REPLACE("global_stride.global.b1024.b64", "1, %1", "l"(row_bytes * boxes.rows));
  // 0, 1 and 2 are the unsigned integers of 1, 2 and 4 bytes, and 3 is the 128-byte swizzle.
  REPLACE("elemtype.global.b1024.b32", "%1", "n"(kElementBytes / 2));
  REPLACE("swizzle_mode.global.b1024.b32", "%1", "n"(3));
  REPLACE("interleave_layout.global.b1024.b32", "%1", "n"(0));
  REPLACE("fill_mode.global.b1024.b32", "%1", "n"(0));
#undef REPLACE_EACH
#undef REPLACE
  asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
}

__device__ inline void acquire_map(const TensorMap& map) {
  asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(&map) : "memory");
}

// Starts to fetch the map itself, which the first load would otherwise wait for.
__device__ inline void prefetch_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// Starts to load a box into each of kBlocks blocks of the cluster. In each, the bytes count
// towards `barrier`.
template <int kBlocks>
__device__ void tma_load(unsigned to, const TensorMap& map, int col, int row, int matrix,
                         unsigned barrier) {
#define TMA_LOAD "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
  if constexpr (kBlocks == 1) {
    asm volatile(TMA_LOAD " [%0], [%1, {%2,%3,%4}], [%5];" ::"r"(to), "l"(&map), "r"(col), "r"(row),
                 "r"(matrix), "r"(barrier)
                 : "memory");
  } else {
    asm volatile(TMA_LOAD ".multicast::cluster [%0], [%1, {%2,%3,%4}], [%5], %6;" ::"r"(to),
                 "l"(&map), "r"(col), "r"(row), "r"(matrix), "r"(barrier),
                 "h"(static_cast<unsigned short>((1 << kBlocks) - 1))
                 : "memory");
  }
#undef TMA_LOAD
}

// Starts to store a box into the first matrix.
__device__ inline void tma_store(const TensorMap& map, int col, int row, unsigned from) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1,%2,%3}], [%4];" ::"l"(&map),
      "r"(col), "r"(row), "r"(0), "r"(from)
      : "memory");
}

__device__ inline void store_commit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

// Waits until all of this thread's groups of stores but the last kPending have read their boxes.
template <int kPending>
__device__ void store_wait() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

// Of three warpgroups that start with 168 registers a thread, one hands 128 to the other two.
__device__ inline void give_registers() { asm volatile("setmaxnreg.dec.sync.aligned.u32 40;"); }
__device__ inline void take_registers() { asm volatile("setmaxnreg.inc.sync.aligned.u32 232;"); }

#endif
