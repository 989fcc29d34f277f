// The online softmax of 16 queries, in the registers where the tensor cores leave their scores. A
// lane has a quarter of two rows, and the same layout is the next product's left factor.
#pragma once

#include <cfloat>

#include "common/reduce.cuh"
#include "flash_attention/attention.cuh"
#include "tensor_cores/staging.cuh"

using Outputs = float[kHead / 8][4];

// Hides the keys that the queries from `first_query` may not see, of those from `first_key`.
template <int kTiles>
__device__ void mask(float (&scores)[kTiles][4], int first_query, int first_key, int seq,
                     bool causal) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int end = end_of_keys(first_query + result_row(lane, i / 2), seq, causal);
    const int seen = end - first_key - result_col(lane);
#pragma unroll
    for (int j = 0; j < kTiles; ++j) {
      if (8 * j + i % 2 >= seen) scores[j][i] = -INFINITY;
    }
  }
}

// Two tiles of 8 keys make one step of the product with v.
template <int kTiles>
__device__ void round_weights(unsigned (&to)[4], const float (&weights)[kTiles][4], int step) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float (&tile)[4] = weights[2 * step + i / 2];
    to[i] = round_pair<T>(tile[i % 2 * 2], tile[i % 2 * 2 + 1]);
  }
}

class Rows {
 public:
  using Staged = Staging<T, 16, kHead, 32>;

  // Turns scores into weights, relative to the highest score so far. Call rescale next, before they
  // are multiplied with v.
  template <int kTiles>
  __device__ void weigh(float (&scores)[kTiles][4]) {
    // Scale and change of base share the subtraction's instruction.
    constexpr float kToLog2 = kScale * 1.4426950408889634f;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float top = top_[half];
#pragma unroll
      for (int i = 0; i < 2 * kTiles; ++i) top = fmaxf(top, scores[i / 2][2 * half + i % 2]);
      top = warp_reduce<4>(top, Max());
      decay_[half] = fast_exp2((top_[half] - top) * kToLog2);
      top_[half] = top;
      const float offset = -top * kToLog2;
      total_[half] *= decay_[half];
#pragma unroll
      for (int i = 0; i < 2 * kTiles; ++i) {
        float& score = scores[i / 2][2 * half + i % 2];
        score = fast_exp2(fmaf(score, kToLog2, offset));
        total_[half] += score;
      }
    }
  }

  // Brings what earlier keys gave down to the latest maximum.
  __device__ void rescale(Outputs& outputs) const {
#pragma unroll
    for (int j = 0; j < kHead / 8; ++j) {
#pragma unroll
      for (int i = 0; i < 4; ++i) outputs[j][i] *= decay_[i / 2];
    }
  }

  // Divides by the weights' sum, and writes the head `o` through Staged::kBytes at `address`.
  __device__ void store(const Outputs& outputs, T* o, int first_query, int seq,
                        unsigned address) const {
    const Staged staged{address};
    const unsigned lane = threadIdx.x % 32;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float share = 1 / warp_reduce<4>(total_[half], Sum());
#pragma unroll
      for (int j = 0; j < kHead / 8; ++j) {
        staged.put(result_row(lane, half), 8 * j + result_col(lane), outputs[j][2 * half] * share,
                   outputs[j][2 * half + 1] * share);
      }
    }
    __syncwarp();
    staged.store(o, kHead, {first_query, 0, seq, 0});
  }

 private:
  // Finite, so that a row whose keys have all been hidden so far gives no NaN.
  float top_[2] = {-FLT_MAX, -FLT_MAX};
  // Of this lane's weights alone: the lanes add theirs up once, at the end.
  float total_[2] = {};
  float decay_[2];
};
