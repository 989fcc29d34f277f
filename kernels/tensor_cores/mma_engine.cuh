// An engine keeps a tile of sums in the registers of kEngineThreads, and adds one stage of its
// factors to them at a time. A pipeline brings the stages into shared memory. Each engine has:
//
//   A, B               the Operands of a stage
//   multiply(a, b)     starts on the stage at these addresses
//   kBusyStages        how many stages it may still be reading when multiply returns
//   finish()           waits for them
//   for_each_pair(f)   calls f(row, col, first, second) for this thread's pairs of neighbours
//
// This one is for sm_80 and later.
#pragma once

#include "tensor_cores/layout.cuh"
#include "tensor_cores/ptx/mma.cuh"

constexpr int kEngineThreads = 256;

// One step of 16 lines from `first`, out of the tile at `address`.
template <typename Of, Side kSide>
__device__ void load_fragment(unsigned (&to)[4], unsigned address, int first, int step) {
  load_matrices<Of::kTransposed>(
      to, address + Of::fragment_offset(kSide, threadIdx.x % 32, first, step));
}

// One step of a warp's product: kSlices of 16 rows in registers, by 8 * kTiles lines of the tile at
// `b` from `first`. Each fragment of b is loaded once and serves every slice.
template <typename B, int kSlices, int kTiles>
__device__ void multiply_step(float (&sums)[kSlices][kTiles][4], const unsigned (&a)[kSlices][4],
                              unsigned b, int first, int step) {
#pragma unroll
  for (int j = 0; j < kTiles; j += 2) {
    unsigned lines[4];
    load_fragment<B, Side::kB>(lines, b, first + 8 * j, step);
#pragma unroll
    for (int i = 0; i < kSlices; ++i) {
      mma<typename B::Element>(sums[i][j], a[i], lines[0], lines[1]);
      mma<typename B::Element>(sums[i][j + 1], a[i], lines[2], lines[3]);
    }
  }
}

// The same for a whole stage, with the rows in shared memory too.
template <typename A, typename B, int kSlices, int kTiles>
__device__ void multiply_tiles(float (&sums)[kSlices][kTiles][4], unsigned a, int row, unsigned b,
                               int col) {
  // One panel at a time: further unrolled, the compiler loads so far ahead that it spills.
#pragma unroll 4
  for (int step = 0; step < A::kSteps; ++step) {
    unsigned rows[kSlices][4];
#pragma unroll
    for (int i = 0; i < kSlices; ++i) load_fragment<A, Side::kA>(rows[i], a, row + 16 * i, step);
    multiply_step<B>(sums, rows, b, col, step);
  }
}

// Calls visit(row, col, first, second) for the lane's pairs in 16 rows of results.
template <int kTiles, typename Visit>
__device__ void visit_pairs(const float (&sums)[kTiles][4], int row, int col, Visit visit) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int j = 0; j < kTiles; ++j) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      visit(row + result_row(lane, half), col + 8 * j + result_col(lane), sums[j][2 * half],
            sums[j][2 * half + 1]);
    }
  }
}

// Eight warps in 2 x 4. At 128 x 256 each has 64 x 64, and one ldmatrix feeds four mma.
template <typename OperandA, typename OperandB>
class MmaEngine {
 public:
  using A = OperandA;
  using B = OperandB;
  static constexpr int kBusyStages = 0;

  __device__ void multiply(unsigned a, unsigned b) {
    multiply_tiles<A, B>(sums_, a, row(), b, col());
  }

  __device__ void finish() {}

  template <typename Visit>
  __device__ void for_each_pair(Visit visit) const {
#pragma unroll
    for (int i = 0; i < kRows / 16; ++i) visit_pairs(sums_[i], row() + 16 * i, col(), visit);
  }

 private:
  static constexpr int kRows = A::kLines / 2;
  static constexpr int kCols = B::kLines / 4;

  __device__ static int row() { return threadIdx.x / 128 * kRows; }
  __device__ static int col() { return threadIdx.x / 32 % 4 * kCols; }

  float sums_[kRows / 16][kCols / 8][4] = {};
};
