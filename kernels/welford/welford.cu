// Layer normalisation (see layer_norm/forward.cu), with mean and variance from one pass and one
// reduction. An element is read once and written once, so memory is the limit.
#include "common/reduce.cuh"
#include "layer_norm/forward.cuh"

// Of some numbers. All zeros for none.
struct Moments {
  float count;
  float mean;
  // The sum of squared deviations from `mean`.
  float squares;
};

// Welford's update, in Chan's form for two sets. It subtracts means, and never two large sums.
struct MergeMoments {
  __device__ Moments operator()(Moments a, Moments b) const {
    const float count = a.count + b.count;
    const float share_of_b = __fdividef(b.count, fmaxf(count, 1));
    const float step = b.mean - a.mean;
    return {count, a.mean + step * share_of_b,
            a.squares + b.squares + step * step * a.count * share_of_b};
  }
};

// Merging a pack at a time spends one division on kWidth elements.
template <int kWidth>
__device__ Moments moments_of(Floats<kWidth> values) {
  Moments moments = {kWidth, 0, 0};
#pragma unroll
  for (int i = 0; i < kWidth; ++i) moments.mean += values[i] / kWidth;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    moments.squares += (values[i] - moments.mean) * (values[i] - moments.mean);
  }
  return moments;
}

// A block holds its row in registers.
template <typename T, int kWidth, int kPacks>
__global__ void __launch_bounds__(1024, 1)
    welford_resident(const T* __restrict__ x, const T* __restrict__ weight,
                     const T* __restrict__ bias, T* __restrict__ y, float* __restrict__ means,
                     float* __restrict__ rstds, int /*rows*/, int cols, float eps) {
  const HeldRow<T, kWidth, kPacks> row(row_of(x, blockIdx.x, cols), cols);
  const MergeMoments merge;
  Moments own = {};
  each_pack([&](int, Floats<kWidth> values) { own = merge(own, moments_of(values)); }, row);
  const Moments all = block_reduce(own, Moments{}, merge);
  const float rstd = rsqrtf(__fdividef(all.squares, cols) + eps);
  write_normalized(row, all.mean, rstd, weight, bias, y, means, rstds, cols);
}
