// Both tensor-core variants compute the transpose, c^T = b^T a^T. That makes the weights the left
// factor, which wgmma too can take from registers, so they widen there and never as bf16 in memory.
#pragma once

#include "tensor_cores/mma_engine.cuh"

using Bf16 = __nv_bfloat16;
// A stage is 64 deep. A row of its weights is 128 of c's columns, in one panel.
using WeightTile = Operand<signed char, 128, Major::kMN, 64>;

// Bytes `column` and `column + 2` of a word, as a pair of bf16. Conversion instructions are slow,
// so each byte is offset by 128 and laid into the mantissa of 2^23, and both are then subtracted.
// The upper half of that float is exact.
__device__ inline unsigned widen_pair(unsigned word, int column) {
  const auto widen = [&](int byte) {
    const unsigned biased = __byte_perm(word ^ 0x80808080, 0x4b000000, 0x7650 + byte);
    return __float_as_uint(__uint_as_float(biased) - (0x1p23f + 128));
  };
  return __byte_perm(widen(column), widen(column + 2), 0x7632);
}

// Two steps, from k = 32 * half, of the 16 columns from `first`. To ldmatrix two neighbouring
// columns are one element, so a lane gets both: the even one as its upper row, the odd as its
// lower.
__device__ inline void load_weights(unsigned (&step0)[4], unsigned (&step1)[4], unsigned address,
                                    int first, int half) {
  unsigned words[4];
  load_matrices<true>(words, address + WeightTile::offset(32 * half + threadIdx.x % 32, first));
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    step0[i] = widen_pair(words[i / 2], i % 2);
    step1[i] = widen_pair(words[2 + i / 2], i % 2);
  }
}

// Calls visit(row, col, first, second) for the lane's pairs of neighbours in c, from the sums of
// such a fragment.
template <int kTiles, typename Visit>
__device__ void visit_transposed(const float (&sums)[kTiles][4], int row, int col, Visit visit) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int j = 0; j < kTiles; ++j) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      visit(row + 8 * j + result_col(lane) + i, col + 2 * result_row(lane, 0), sums[j][i],
            sums[j][2 + i]);
    }
  }
}
