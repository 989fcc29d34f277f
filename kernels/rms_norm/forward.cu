// y = x * rstd * weight along each row, where rstd = 1 / sqrt(mean(x^2) + eps). An element is read
// once and written once for four operations, and weight stays in the caches, so memory is the
// limit.
#include "common/reduce.cuh"
#include "common/row.cuh"

// The definition: one thread a row, in double.
template <typename T>
__global__ void rms_norm_naive(const T* x, const T* weight, T* y, float* rstds, int rows, int cols,
                               float eps) {
  const long long row = grid_thread();
  if (row >= rows) return;
  x = row_of(x, row, cols);
  y = row_of(y, row, cols);
  double squares = 0;
  for (int i = 0; i < cols; ++i) squares += double(float(x[i])) * float(x[i]);
  const double rstd = 1 / sqrt(squares / cols + eps);
  for (int i = 0; i < cols; ++i) y[i] = T(float(x[i]) * rstd * float(weight[i]));
  rstds[row] = rstd;
}

// A block holds its row in registers.
template <typename T, int kWidth, int kPacks>
__global__ void __launch_bounds__(1024, 1)
    rms_norm_resident(const T* __restrict__ x, const T* __restrict__ weight, T* __restrict__ y,
                      float* __restrict__ rstds, int /*rows*/, int cols, float eps) {
  const HeldRow<T, kWidth, kPacks> row(row_of(x, blockIdx.x, cols), cols);

  float squares = 0;
  const auto add = [&](int, Floats<kWidth> values) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) squares += values[i] * values[i];
  };
  each_pack(add, row);
  const float rstd = rsqrtf(__fdividef(block_sum(squares), cols) + eps);

  const auto write = [&](int pack, Floats<kWidth> values) {
    const Floats<kWidth> w = load_pack<kWidth>(weight, pack);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = values[i] * rstd * w[i];
    store_pack(row_of(y, blockIdx.x, cols), pack, values);
  };
  each_pack(write, row);
  if (threadIdx.x == 0) rstds[blockIdx.x] = rstd;
}
