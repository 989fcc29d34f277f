// What every variant computes: o = softmax(q k^T / sqrt(128)) v for each head, where q, k, v and o
// are [batch, heads, seq, 128]. Under a causal mask, a query sees no key after its own position.
#pragma once

#include <cuda_bf16.h>

using T = __nv_bfloat16;

constexpr int kHead = 128;
constexpr float kScale = 0.08838834764831845f;  // 1 / sqrt(kHead)

// One past the last key that a query sees.
__device__ inline int end_of_keys(int query, int seq, bool causal) {
  return causal && query < seq ? query + 1 : seq;
}
