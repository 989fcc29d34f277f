// y = exp(x - max(x)) / sum(exp(x - max(x))) along each row, computed in float. There is one
// exponential for every 4 to 8 bytes moved, so memory is the limit if x is read only once.
#include <cuda_bf16.h>

#include <cfloat>

#include "common/pack.cuh"
#include "common/reduce.cuh"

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
  using Elements = Pack<T, kWidth>;
  const long long row = static_cast<long long>(blockIdx.x) * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  const auto* in = reinterpret_cast<const Elements*>(x + row * cols) + threadIdx.x;
  auto* out = reinterpret_cast<Elements*>(y + row * cols) + threadIdx.x;
  const int packs_left = cols / kWidth - static_cast<int>(threadIdx.x);

  // Nothing waits for a load until all have been issued.
  Elements loaded[kPacks];
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    if (k * kThreads < packs_left) loaded[k] = in[k * kThreads];
  }

  float values[kPacks][kWidth];
  float top = -FLT_MAX;
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      values[k][i] = k * kThreads < packs_left ? float(loaded[k].at[i]) : -INFINITY;
      top = fmaxf(top, values[k][i]);
    }
  }
  top = team_reduce<kThreads>(top, Max());

  float sum = 0;
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
#pragma unroll
    for (int i = 0; i < kWidth; ++i) sum += values[k][i] = __expf(values[k][i] - top);
  }
  const float scale = 1 / team_reduce<kThreads>(sum, Sum());

#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    Elements result;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) result.at[i] = T(values[k][i] * scale);
    if (k * kThreads < packs_left) out[k * kThreads] = result;
  }
}

// One block a row of any length. The first pass finds maximum and sum together, by rescaling the
// sum whenever the maximum rises. The second reads x again, from L2 if the row is still there.
template <typename T, int kWidth, int kThreads>
__global__ void __launch_bounds__(kThreads)
    softmax_online(const T* __restrict__ x, T* __restrict__ y, int cols) {
  using Elements = Pack<T, kWidth>;
  const long long start = static_cast<long long>(blockIdx.x) * cols;
  const auto* in = reinterpret_cast<const Elements*>(x + start);
  auto* out = reinterpret_cast<Elements*>(y + start);

  float own_top = -FLT_MAX;
  float sum = 0;
#pragma unroll 4
  for (int k = threadIdx.x; k < cols / kWidth; k += kThreads) {
    const Elements pack = in[k];
    const float before = own_top;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) own_top = fmaxf(own_top, float(pack.at[i]));
    sum *= __expf(before - own_top);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) sum += __expf(float(pack.at[i]) - own_top);
  }
  const float top = team_reduce<kThreads>(own_top, Max());
  const float scale = 1 / team_reduce<kThreads>(sum * __expf(own_top - top), Sum());

#pragma unroll 4
  for (int k = threadIdx.x; k < cols / kWidth; k += kThreads) {
    Elements pack = in[k];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) pack.at[i] = T(__expf(float(pack.at[i]) - top) * scale);
    out[k] = pack;
  }
}
