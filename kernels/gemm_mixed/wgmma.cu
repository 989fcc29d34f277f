// bf16 by int8 on Hopper. Each weight is widened once a tile, by one warpgroup while the other has
// the tensor cores. At large m the rate of wgmma is the limit. At m = 64 it is how fast one
// multiprocessor reads and widens b, since there are too few tiles to occupy them all.
#include "gemm_mixed/weights.cuh"
#include "tensor_cores/tma_product.cuh"

// Each warp has 16 of c's columns, and all of the tile's rows.
template <int kTileM>
class MixedWgmmaEngine {
 public:
  using A = Operand<Bf16, kTileM>;
  using B = WeightTile;
  // The next stage's weights need this one's registers.
  static constexpr int kBusyStages = 0;

  __device__ void multiply(unsigned a, unsigned b) {
    unsigned weights[A::kSteps][4];
    load_weights(weights[0], weights[1], b, col(), 0);
    load_weights(weights[2], weights[3], b, col(), 1);
    pin(weights);
    pin(sums_);
    wgmma_fence();
#pragma unroll
    for (int step = 0; step < A::kSteps; ++step) {
      wgmma<A>(sums_, weights[step], A::descriptor(a, 0, step));
    }
    wgmma_commit();
    wgmma_wait<0>();
    pin(sums_);
  }

  __device__ void finish() {}

  template <typename Visit>
  __device__ void for_each_pair(Visit visit) const {
    visit_transposed(sums_, 0, col(), visit);
  }

 private:
  __device__ static int col() { return threadIdx.x / 32 * 16; }

  float sums_[kTileM / 8][4] = {};
};

// Eight lanes hold 64 bytes of a row, which are whole sectors, so results go straight out.
struct DirectOutput {
  static constexpr int kBytes = 0;

  float* c;
  int n;

  template <typename Engine>
  __device__ void put(const Engine& engine, Work work, unsigned /*address*/) const {
    float* corner = c + 1LL * work.row * n + work.col;
    engine.for_each_pair([&](int row, int col, float first, float second) {
      if (row >= work.end_row - work.row || col >= n - work.col) return;
      *reinterpret_cast<float2*>(corner + (row * n + col)) = {first, second};
    });
  }

  __device__ void finish() const {}
};

template <int kTileM, int kStages>
void gemm_mixed_wgmma(const Bf16* a, const signed char* b, float* c, int m, int n, int k,
                      cudaStream_t stream) {
  const DenseTiles<kTileM, 128> tiles{m, n};
  launch_tma_product<MixedWgmmaEngine<kTileM>, kStages, 1>(
      Factor<Bf16>{a, m, k}, Factor<signed char, Major::kMN>{b, n, k}, 1, DirectOutput{c, n}, tiles,
      tiles.count(), stream);
}
