// Attention on sm_80 and later. A block keeps 128 queries and streams the keys past them, so a byte
// from L2 serves 128 operations and the rate of mma.sync is the limit. With 4 warps, each has 32
// queries and reads shared memory half as often as with 8, but has registers for only 48 keys.
#include "flash_attention/rows.cuh"
#include "tensor_cores/copy_pipeline.cuh"

using Queries = Operand<T, 128, Major::kK, kHead>;

// Values load while keys are multiplied, and the next keys while values are. Heads lie along y.
template <int kWarps, int kKeys>
__global__ void __launch_bounds__(32 * kWarps)
    attention_mma(const T* q, const T* k, const T* v, T* o, int seq, bool causal) {
  using Keys = Operand<T, kKeys, Major::kK, kHead>;
  using Values = Operand<T, kHead, Major::kMN, kKeys>;
  constexpr int kThreads = 32 * kWarps;
  constexpr int kSlices = Queries::kLines / kWarps / 16;
  const unsigned queries = shared_base();
  const unsigned keys = queries + Queries::kBytes;
  const unsigned values = keys + Keys::kBytes;
  const long long head = 1LL * blockIdx.y * seq * kHead;
  // The last queries see the most keys, so they start first.
  const int first_query = (gridDim.x - 1 - blockIdx.x) * Queries::kLines;
  const int row = threadIdx.x / 32 * kSlices * 16;
  const int end = end_of_keys(first_query + Queries::kLines - 1, seq, causal);
  const int seen_by_all = end_of_keys(first_query, seq, causal);

  copy_tile<Queries, kThreads>(queries, {q + head, seq, kHead}, first_query, 0);
  copy_tile<Keys, kThreads>(keys, {k + head, seq, kHead}, 0, 0);
  copy_commit();
  Rows rows[kSlices];
  Outputs outputs[kSlices] = {};
#pragma unroll 1
  for (int key = 0; key < end; key += kKeys) {
    copy_wait<0>();
    __syncthreads();
    copy_tile<Values, kThreads>(values, {v + head, kHead, seq}, 0, key);
    copy_commit();
    float scores[kSlices][kKeys / 8][4] = {};
    multiply_tiles<Queries, Keys>(scores, queries, row, keys, 0);

    copy_wait<0>();
    __syncthreads();
    if (key + kKeys < end) {
      copy_tile<Keys, kThreads>(keys, {k + head, seq, kHead}, key + kKeys, 0);
      copy_commit();
    }
    if (key + kKeys > seen_by_all) {
#pragma unroll
      for (int i = 0; i < kSlices; ++i)
        mask(scores[i], first_query + row + 16 * i, key, seq, causal);
    }
#pragma unroll
    for (int i = 0; i < kSlices; ++i) {
      rows[i].weigh(scores[i]);
      rows[i].rescale(outputs[i]);
    }
#pragma unroll
    for (int step = 0; step < Values::kSteps; ++step) {
      unsigned weights[kSlices][4];
#pragma unroll
      for (int i = 0; i < kSlices; ++i) round_weights(weights[i], scores[i], step);
      multiply_step<Values>(outputs, weights, values, 0, step);
    }
  }
  // No warp has read a query since the last barrier, so their place is free.
#pragma unroll
  for (int i = 0; i < kSlices; ++i) {
    rows[i].store(outputs[i], o + head, first_query + row + 16 * i, seq,
                  queries + (row / 16 + i) * Rows::Staged::kBytes);
  }
}
