// The definition of layer normalisation, and the last step of every fast kernel for it.
#pragma once

#include "common/row.cuh"

// One thread a row, in double.
template <typename T>
__global__ void layer_norm_naive(const T* x, const T* weight, const T* bias, T* y, float* means,
                                 float* rstds, int rows, int cols, float eps) {
  const long long row = grid_thread();
  if (row >= rows) return;
  x = row_of(x, row, cols);
  y = row_of(y, row, cols);
  double sum = 0;
  for (int i = 0; i < cols; ++i) sum += float(x[i]);
  const double mean = sum / cols;
  double squares = 0;
  for (int i = 0; i < cols; ++i) squares += (float(x[i]) - mean) * (float(x[i]) - mean);
  const double rstd = 1 / sqrt(squares / cols + eps);
  for (int i = 0; i < cols; ++i) {
    y[i] = T((float(x[i]) - mean) * rstd * float(weight[i]) + float(bias[i]));
  }
  means[row] = mean;
  rstds[row] = rstd;
}

// Writes this block's row of y, means and rstds.
template <typename T, int kWidth, int kPacks>
__device__ void write_normalized(const HeldRow<T, kWidth, kPacks>& x, float mean, float rstd,
                                 const T* weight, const T* bias, T* y, float* means, float* rstds,
                                 int cols) {
  y = row_of(y, blockIdx.x, cols);
  const auto write = [&](int pack, Floats<kWidth> values) {
    const Floats<kWidth> w = load_pack<kWidth>(weight, pack);
    const Floats<kWidth> b = load_pack<kWidth>(bias, pack);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = (values[i] - mean) * rstd * w[i] + b[i];
    store_pack(y, pack, values);
  };
  each_pack(write, x);
  if (threadIdx.x == 0) {
    means[blockIdx.x] = mean;
    rstds[blockIdx.x] = rstd;
  }
}
