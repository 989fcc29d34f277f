// A head of attention takes 4 * 128 * seq^2 operations, or half under a causal mask, on
// 4 * 128 * seq elements. Arithmetic is the limit, so long as no score reaches memory.
#include <cfloat>

#include "flash_attention/attention.cuh"

// The definition: one thread a query, which computes every score twice. Heads lie along y.
__global__ void attention_naive(const T* q, const T* k, const T* v, T* o, int seq, bool causal) {
  const int query = blockIdx.x * blockDim.x + threadIdx.x;
  if (query >= seq) return;
  const long long head = 1LL * blockIdx.y * seq * kHead;
  float own[kHead];
  for (int d = 0; d < kHead; ++d) own[d] = float(q[head + query * kHead + d]);
  const auto score = [&](int key) {
    float sum = 0;
#pragma unroll 4
    for (int d = 0; d < kHead; ++d) sum += own[d] * float(k[head + key * kHead + d]);
    return sum * kScale;
  };

  const int keys = end_of_keys(query, seq, causal);
  float top = -FLT_MAX;
  for (int key = 0; key < keys; ++key) top = fmaxf(top, score(key));
  float total = 0;
  float sums[kHead] = {};
  for (int key = 0; key < keys; ++key) {
    const float weight = expf(score(key) - top);
    total += weight;
    for (int d = 0; d < kHead; ++d) sums[d] += weight * float(v[head + key * kHead + d]);
  }
  for (int d = 0; d < kHead; ++d) o[head + query * kHead + d] = T(sums[d] / total);
}
