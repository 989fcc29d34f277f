// y = (x - mean) * rstd * weight + bias along each row, where rstd = 1 / sqrt(variance + eps).
// An element is read once and written once for about seven operations, and weight and bias stay in
// the caches, so memory is the limit.
#include "common/reduce.cuh"
#include "layer_norm/forward.cuh"

// A block holds its row in registers. So the variance can have a pass of its own, over deviations
// from the mean: mean(x^2) - mean(x)^2 would cancel when the mean is large.
template <typename T, int kWidth, int kPacks>
__global__ void __launch_bounds__(1024, 1)
    layer_norm_resident(const T* __restrict__ x, const T* __restrict__ weight,
                        const T* __restrict__ bias, T* __restrict__ y, float* __restrict__ means,
                        float* __restrict__ rstds, int /*rows*/, int cols, float eps) {
  const HeldRow<T, kWidth, kPacks> row(row_of(x, blockIdx.x, cols), cols);

  float sum = 0;
  const auto add = [&](int, Floats<kWidth> values) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) sum += values[i];
  };
  each_pack(add, row);
  const float mean = __fdividef(block_sum(sum), cols);

  float squares = 0;
  const auto add_squares = [&](int, Floats<kWidth> values) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) squares += (values[i] - mean) * (values[i] - mean);
  };
  each_pack(add_squares, row);
  const float rstd = rsqrtf(__fdividef(block_sum(squares), cols) + eps);

  write_normalized(row, mean, rstd, weight, bias, y, means, rstds, cols);
}
