// A row's loss is sum(p * (log(p) - log_q)), in which a p of zero adds nothing, and `loss` is the
// rows' mean. Two elements are read for one logarithm and almost nothing is written, so memory is
// the limit.
#include "common/mean.cuh"
#include "common/reduce.cuh"
#include "common/row.cuh"

// The definition: one thread a row, in double.
template <typename T>
__global__ void kl_div_naive(const T* log_q, const T* p, float* losses, int rows, int cols) {
  const long long row = grid_thread();
  if (row >= rows) return;
  log_q = row_of(log_q, row, cols);
  p = row_of(p, row, cols);
  double sum = 0;
  for (int i = 0; i < cols; ++i) {
    const double target = float(p[i]);
    if (target != 0) sum += target * (log(target) - float(log_q[i]));
  }
  losses[row] = sum;
}

// One block a row, in one pass.
template <typename T, int kWidth>
__global__ void __launch_bounds__(1024)
    kl_div_streamed(const T* __restrict__ log_q, const T* __restrict__ p,
                    float* __restrict__ losses, int /*rows*/, int cols) {
  let_next_launch_start();
  float sum = 0;
  const auto add = [&](int, Floats<kWidth> logs, Floats<kWidth> targets) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const float log_ratio = __logf(targets[i]) - logs[i];
      sum += targets[i] * (targets[i] != 0 ? log_ratio : 0);
    }
  };
  stream_packs<kWidth, 2>(add, cols, row_of(log_q, blockIdx.x, cols), row_of(p, blockIdx.x, cols));
  sum = block_sum(sum);
  if (threadIdx.x == 0) losses[blockIdx.x] = sum;
}
