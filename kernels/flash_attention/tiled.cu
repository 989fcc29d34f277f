// Attention without tensor cores. Each multiply-add takes a float from shared memory, four in one
// read, so that and the arithmetic are the limits together.
#include <cfloat>

#include "common/pack.cuh"
#include "common/reduce.cuh"
#include "flash_attention/attention.cuh"

constexpr int kQueries = 64;
constexpr int kKeys = 16;
// The lanes that share a query. Lane l has elements 4l to 4l + 3 of every 16.
constexpr int kLanes = 4;
constexpr int kOwn = kHead / kLanes;

__device__ inline int own_element(int i) {
  return i / 4 * 4 * kLanes + threadIdx.x % kLanes * 4 + i % 4;
}

// Rows from `first` on, and zeros past the last.
__device__ inline void load_rows(float (&tile)[kKeys][kHead], const T* rows, int first, int seq) {
  static_assert(kKeys * kHead == kQueries * kLanes * Pack<T>::width, "one pack a thread");
  const int row = threadIdx.x * Pack<T>::width / kHead;
  const int col = threadIdx.x * Pack<T>::width % kHead;
  Pack<T> pack = {};
  if (first + row < seq)
    pack = *reinterpret_cast<const Pack<T>*>(rows + (first + row) * kHead + col);
#pragma unroll
  for (int i = 0; i < Pack<T>::width; ++i) tile[row][col + i] = float(pack.at[i]);
}

// A block's queries share each tile of keys and values. The softmax is online: when a tile raises
// a query's maximum, its sums so far are scaled down to match.
__global__ void __launch_bounds__(kQueries* kLanes)
    attention_tiled(const T* q, const T* k, const T* v, T* o, int seq, bool causal) {
  __shared__ alignas(16) float keys[kKeys][kHead];
  __shared__ alignas(16) float values[kKeys][kHead];
  const long long head = 1LL * blockIdx.y * seq * kHead;
  const int query = blockIdx.x * kQueries + threadIdx.x / kLanes;
  float own[kOwn];
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    own[i] = query < seq ? float(q[head + query * kHead + own_element(i)]) * kScale : 0;
  }

  float top = -FLT_MAX;
  float total = 0;
  float sums[kOwn] = {};
  const int own_end = end_of_keys(query, seq, causal);
  const int block_end = end_of_keys((blockIdx.x + 1) * kQueries - 1, seq, causal);
  for (int first = 0; first < block_end; first += kKeys) {
    load_rows(keys, k + head, first, seq);
    load_rows(values, v + head, first, seq);
    __syncthreads();
    const float before = top;
    float scores[kKeys];
#pragma unroll
    for (int key = 0; key < kKeys; ++key) {
      float part = 0;
#pragma unroll
      for (int i = 0; i < kOwn; ++i) part += own[i] * keys[key][own_element(i)];
      const float score = warp_reduce<kLanes>(part, Sum());
      scores[key] = first + key < own_end ? score : -INFINITY;
      top = fmaxf(top, scores[key]);
    }
    const float rescale = __expf(before - top);
    total *= rescale;
#pragma unroll
    for (int i = 0; i < kOwn; ++i) sums[i] *= rescale;
#pragma unroll
    for (int key = 0; key < kKeys; ++key) {
      const float weight = __expf(scores[key] - top);
      total += weight;
#pragma unroll
      for (int i = 0; i < kOwn; ++i) sums[i] += weight * values[key][own_element(i)];
    }
    __syncthreads();
  }
  if (query >= seq) return;
#pragma unroll
  for (int i = 0; i < kOwn; ++i) o[head + query * kHead + own_element(i)] = T(sums[i] / total);
}
