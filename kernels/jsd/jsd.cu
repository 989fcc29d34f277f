// A row's loss is the Jensen-Shannon divergence (KL(p, m) + KL(q, m)) / 2, where m = (p + q) / 2,
// and `loss` is the rows' mean. Two elements are read for two exponentials and a logarithm. Memory
// is the limit, but narrowly in bf16: 3 TB/s would take two thirds of an H100's special functions.
#include "common/mean.cuh"
#include "common/reduce.cuh"
#include "common/row.cuh"

// The definition: one thread a row, in double.
template <typename T>
__global__ void jsd_naive(const T* log_p, const T* log_q, float* losses, int rows, int cols) {
  const long long row = grid_thread();
  if (row >= rows) return;
  log_p = row_of(log_p, row, cols);
  log_q = row_of(log_q, row, cols);
  double sum = 0;
  for (int i = 0; i < cols; ++i) {
    const double p = exp(double(float(log_p[i])));
    const double q = exp(double(float(log_q[i])));
    const double log_m = log((p + q) / 2);
    if (p != 0) sum += p * (float(log_p[i]) - log_m);
    if (q != 0) sum += q * (float(log_q[i]) - log_m);
  }
  losses[row] = sum / 2;
}

// p * log(p / m) + q * log(q / m), with the larger of p and q taken out as a factor. That leaves a
// logarithm between 1/2 and 1, where the fast one errs by 4e-7. Near log(m) = -12 it errs by 3e-6.
__device__ inline float jsd_term(float log_p, float log_q) {
  // The bound keeps a probability of zero from making 0 * inf.
  const float log_ratio = fmaxf(-fabsf(log_p - log_q), -80);
  const float ratio = __expf(log_ratio);
  return __expf(fmaxf(log_p, log_q)) *
         (ratio * log_ratio - (1 + ratio) * __logf(0.5f + 0.5f * ratio));
}

// One block a row, in one pass.
template <typename T, int kWidth>
__global__ void __launch_bounds__(1024)
    jsd_streamed(const T* __restrict__ log_p, const T* __restrict__ log_q,
                 float* __restrict__ losses, int /*rows*/, int cols) {
  let_next_launch_start();
  float sum = 0;
  const auto add = [&](int, Floats<kWidth> ps, Floats<kWidth> qs) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) sum += jsd_term(ps[i], qs[i]);
  };
  stream_packs<kWidth, 2>(add, cols, row_of(log_p, blockIdx.x, cols),
                          row_of(log_q, blockIdx.x, cols));
  sum = block_sum(sum);
  if (threadIdx.x == 0) losses[blockIdx.x] = sum / 2;
}
