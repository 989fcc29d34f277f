// c = a b^T on the tensor cores of sm_80 and later. A tile of 128 x 256 does 85 operations for each
// byte of 16-bit factors that it takes from L2, so the rate of mma.sync is the limit. On Hopper
// that is about two thirds of wgmma's.
#include "tensor_cores/copy_pipeline.cuh"

template <typename T, int kTileN, int kStages>
__global__ void __launch_bounds__(kEngineThreads)
    gemm_mma(const T* a, const T* b, T* c, int m, int n, int k) {
  Work work;
  if (!DenseTiles<128, kTileN>{m, n}.find(blockIdx.x, work)) return;
  CopyPipeline<MmaEngine<Operand<T, 128>, Operand<T, kTileN>>, kStages> pipeline;
  pipeline.multiply({a, m, k}, {b, n, k}, work);
  pipeline.template results<T>().store(c, n, work);
}
