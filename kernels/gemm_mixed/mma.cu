// bf16 by int8 on sm_80 and later. A weight takes under three instructions to widen, and then
// serves half of a tile's rows. At large m the rate of mma.sync is the limit. At m = 64 it is how
// fast one multiprocessor reads and widens b, since there are too few tiles to occupy them all.
#include "gemm_mixed/weights.cuh"
#include "tensor_cores/copy_pipeline.cuh"

// Eight warps in 2 x 4, each with 32 of c's columns.
template <int kTileM>
class MixedMmaEngine {
 public:
  using A = Operand<Bf16, kTileM>;
  using B = WeightTile;
  static constexpr int kBusyStages = 0;

  __device__ void multiply(unsigned a, unsigned b) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      unsigned weights[2][2][4];
      load_weights(weights[0][0], weights[1][0], b, col(), half);
      load_weights(weights[0][1], weights[1][1], b, col() + 16, half);
      multiply_step<A>(sums_, weights[0], a, row(), 2 * half);
      multiply_step<A>(sums_, weights[1], a, row(), 2 * half + 1);
    }
  }

  __device__ void finish() {}

  template <typename Visit>
  __device__ void for_each_pair(Visit visit) const {
    visit_transposed(sums_[0], row(), col(), visit);
    visit_transposed(sums_[1], row(), col() + 16, visit);
  }

 private:
  __device__ static int row() { return threadIdx.x / 128 * (kTileM / 2); }
  __device__ static int col() { return threadIdx.x / 32 % 4 * 32; }

  float sums_[2][kTileM / 16][4] = {};
};

template <int kTileM, int kStages>
__global__ void __launch_bounds__(kEngineThreads)
    gemm_mixed_mma(const Bf16* a, const signed char* b, float* c, int m, int n, int k) {
  Work work;
  if (!DenseTiles<kTileM, 128>{m, n}.find(blockIdx.x, work)) return;
  CopyPipeline<MixedMmaEngine<kTileM>, kStages> pipeline;
  pipeline.multiply({a, m, k}, {b, n, k}, work);
  pipeline.template results<float>().store(c, n, work);
}
