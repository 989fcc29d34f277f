// The grouped product on sm_80 and later, in one launch. Each group wastes half a row of tiles on
// average, and beyond that it costs what gemm/mma.cu does.
#include "tensor_cores/copy_pipeline.cuh"

using T = __nv_bfloat16;

__global__ void __launch_bounds__(kEngineThreads)
    grouped_gemm_mma(const T* a, const T* b, const int* ends, T* c, int groups, int m, int n,
                     int k) {
  Work work;
  if (!GroupedTiles<128, 128>{ends, groups, n}.find(blockIdx.x, work)) return;
  CopyPipeline<MmaEngine<Operand<T, 128>, Operand<T, 128>>, 3> pipeline;
  pipeline.multiply({a, work.end_row, k}, {b + 1LL * work.group * n * k, n, k}, work);
  pipeline.results<T>().store(c, n, work);
}
