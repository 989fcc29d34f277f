// The host's part of using TMA. A source with this header is a launcher that links `cuda`.
#pragma once

#include "tensor_cores/ptx/tma.cuh"

#ifndef GPUBENCH_CPU
#include <cuda.h>

#include "tensor_cores/require.cuh"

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
      reinterpret_cast<CUtensorMap*>(&map), type, 3, const_cast<void*>(boxes.data), sizes, strides,
      box, every_element, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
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

#endif
