// What feeds wgmma: the Tensor Memory Accelerator, its barriers, and clusters of blocks. A tensor
// map is made on the host, so a source with this header is a launcher that links `cuda`.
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
#include <cuda.h>

#include "tensor_cores/require.cuh"

using TensorMap = CUtensorMap;

inline TensorMap make_map(const Boxes& boxes) {
  const cuuint64_t sizes[] = {cuuint64_t(boxes.cols), cuuint64_t(boxes.rows),
                              cuuint64_t(boxes.matrices)};
  const cuuint64_t strides[] = {sizes[0] * boxes.element_bytes,
                                sizes[0] * boxes.element_bytes * sizes[1]};
  const cuuint32_t box[] = {128 / boxes.element_bytes, cuuint32_t(boxes.box_rows), 1};
  const cuuint32_t every_element[] = {1, 1, 1};
  const CUtensorMapDataType type = boxes.element_bytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                                   : boxes.element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                                              : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  TensorMap map;
  const CUresult result = cuTensorMapEncodeTiled(
      &map, type, 3, const_cast<void*>(boxes.data), sizes, strides, box, every_element,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (result != CUDA_SUCCESS) {
    throw std::runtime_error("TMA refused a matrix. Make its rows a multiple of 16 bytes long.");
  }
  return map;
}

// Launches a kernel in clusters of kCluster blocks, so that blockIdx.x numbers the clusters.
template <auto kKernel, int kThreads, int kSharedBytes, int kCluster = 1>
class ClusterLaunch {
 public:
  explicit ClusterLaunch(cudaStream_t stream)
      : config_{dim3(1, kCluster), dim3(kThreads), kSharedBytes, stream, &cluster_, 1} {
    cluster_.id = cudaLaunchAttributeClusterDimension;
    cluster_.val.clusterDim = {1, kCluster, 1};
    static const cudaError_t allowed =
        cudaFuncSetAttribute(kKernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes);
    require(allowed);
  }
  ClusterLaunch(const ClusterLaunch&) = delete;

  // How many clusters the device holds at once.
  int resident() const {
    static int clusters = 0;
    if (clusters == 0) require(cudaOccupancyMaxActiveClusters(&clusters, kKernel, &config_));
    return clusters;
  }

  template <typename... Arguments>
  void operator()(int clusters, const Arguments&... arguments) {
    config_.gridDim.x = clusters;
    require(cudaLaunchKernelEx(&config_, kKernel, arguments...));
  }

 private:
  cudaLaunchAttribute cluster_ = {};
  cudaLaunchConfig_t config_;
};

__device__ inline unsigned cluster_rank() {
  unsigned rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}

// All threads of the cluster call it, after barrier_init and before any other use of a barrier.
template <int kCluster>
__device__ void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  fence_async_reads();
  if constexpr (kCluster == 1) {
    __syncthreads();
  } else {
    asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
  }
}

// A barrier takes 8 bytes. A phase ends when `arrivals` have come, and all the bytes they expect.
__device__ inline void barrier_init(unsigned barrier, unsigned arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

__device__ inline void barrier_arrive(unsigned barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// At the barrier of the same address in the cluster's block `rank`.
__device__ inline void barrier_arrive_at(unsigned barrier, unsigned rank) {
  asm volatile(
      "{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;\n"
      "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(rank)
      : "memory");
}

__device__ inline void barrier_arrive_expecting(unsigned barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

// Waits for the end of the phase with this parity. On a new barrier, parity 1 has ended.
__device__ inline void barrier_wait(unsigned barrier, unsigned parity) {
  asm volatile(
      "{ .reg .pred ended;\n"
      "again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;\n"
      "@!ended bra again; }" ::"r"(barrier),
      "r"(parity)
      : "memory");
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
