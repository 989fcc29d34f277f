// A row's loss is log(sum(exp(logits))) - logits[label], and `loss` is the rows' mean. Each logit
// is read once for one exponential and almost nothing is written, so memory is the limit.
#include "common/mean.cuh"
#include "common/online_softmax.cuh"
#include "common/row.cuh"

// The definition: one thread a row, in double.
template <typename T>
__global__ void cross_entropy_naive(const T* logits, const long long* labels, float* losses,
                                    int rows, int cols) {
  const long long row = grid_thread();
  if (row >= rows) return;
  logits = row_of(logits, row, cols);
  double top = float(logits[0]);
  for (int i = 1; i < cols; ++i) top = fmax(top, double(float(logits[i])));
  double sum = 0;
  for (int i = 0; i < cols; ++i) sum += exp(float(logits[i]) - top);
  losses[row] = top - float(logits[labels[row]]) + log(sum);
}

// One block a row, in one pass.
template <typename T, int kWidth>
__global__ void __launch_bounds__(1024)
    cross_entropy_online(const T* __restrict__ logits, const long long* __restrict__ labels,
                         float* __restrict__ losses, int /*rows*/, int cols) {
  let_next_launch_start();
  logits = row_of(logits, blockIdx.x, cols);
  // One load that waits for another would hold up the row, so they stand on either side of it.
  const long long label = labels[blockIdx.x];
  const Normalizer normalizer = find_normalizer<kWidth, 4>(logits, cols);
  if (threadIdx.x != 0) return;
  losses[blockIdx.x] = normalizer.top - float(logits[label]) + logf(normalizer.sum);
}
