// y = exp(x - max(x)) / sum(exp(x - max(x))) along each row, computed in float. There is one
// exponential for every 4 to 8 bytes moved, so memory is the limit if x is read only once.
#include <cfloat>

#include "common/online_softmax.cuh"
#include "common/reduce.cuh"
#include "common/row.cuh"

// The definition: one thread a row, which reads it three times.
template <typename T>
__global__ void softmax_naive(const T* x, T* y, int rows, int cols) {
  const long long row = grid_thread();
  if (row >= rows) return;
  x += row * cols;
  y += row * cols;
  float top = -FLT_MAX;
  for (int i = 0; i < cols; ++i) top = fmaxf(top, float(x[i]));
  double sum = 0;
  for (int i = 0; i < cols; ++i) sum += expf(float(x[i]) - top);
  for (int i = 0; i < cols; ++i) y[i] = T(expf(float(x[i]) - top) / float(sum));
}

// A team of kThreads holds a row in registers, so x is read once and y written once. A team is a
// warp, of which a block may have several along y, or else the whole block. kWidth divides cols,
// and kThreads * kPacks * kWidth is at least cols.
template <typename T, int kWidth, int kThreads, int kPacks>
__global__ void __launch_bounds__(kThreads == 32 ? 128 : kThreads)
    softmax_resident(const T* __restrict__ x, T* __restrict__ y, int rows, int cols) {
  using Elements = Packed<T, kWidth>;
  const long long row = static_cast<long long>(blockIdx.x) * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  const auto* in = reinterpret_cast<const Elements*>(x + row * cols) + threadIdx.x;
  T* out = y + row * cols + threadIdx.x * kWidth;
  const int packs_left = cols / kWidth - static_cast<int>(threadIdx.x);

  // Nothing waits for a load until all have been issued.
  Elements loaded[kPacks] = {};
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    if (k * kThreads < packs_left) loaded[k] = in[k * kThreads];
  }

  Floats<kWidth> values[kPacks];
  float top = -FLT_MAX;
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    values[k] = loaded[k].widen();
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (k * kThreads >= packs_left) values[k][i] = -INFINITY;
      top = fmaxf(top, values[k][i]);
    }
  }
  top = kThreads == 32 ? warp_reduce(top, Max()) : block_max(top);

  float sum = 0;
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) sum += values[k][i] = __expf(values[k][i] - top);
  }
  const float scale = 1 / (kThreads == 32 ? warp_reduce(sum, Sum()) : block_sum(sum));

#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[k][i] *= scale;
    if (k * kThreads < packs_left) store_pack(out, k * kThreads, values[k]);
  }
}

// One block a row of any length. The first pass finds maximum and sum together. The second reads x
// again, from L2 if the row is still there.
template <typename T, int kWidth>
__global__ void __launch_bounds__(1024)
    softmax_online(const T* __restrict__ x, T* __restrict__ y, int cols) {
  constexpr int kPacks = 4;
  x = row_of(x, blockIdx.x, cols);
  y = row_of(y, blockIdx.x, cols);
  const Normalizer normalizer = find_normalizer<kWidth, kPacks>(x, cols);
  const float scale = 1 / normalizer.sum;
  const auto write = [&](int pack, Floats<kWidth> values) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = __expf(values[i] - normalizer.top) * scale;
    store_pack(y, pack, values);
  };
  stream_packs<kWidth, kPacks>(write, cols, x);
}
