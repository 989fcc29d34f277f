// Where a factor's elements lie in shared memory, and how the matrix instructions are told of it.
// Nothing here needs a GPU. A "line" is a row of a or a column of b, and a "step" is the 32 bytes
// of K that one instruction sums over.
#pragma once

#include "tensor_cores/factor.cuh"

constexpr int kPanelWidth = 128;
constexpr int kStepBytes = 32;

// A matrix in the 128-byte swizzle, at a multiple of 1024. It is cut into panels of that width, and
// each row has its 16-byte chunks permuted by its number. So eight rows of one column of chunks
// fall into different banks, as do the eight chunks of one row.
template <int kRowCount, int kRowBytes>
struct Tile {
  static_assert(kRowCount % 8 == 0 && kRowBytes % kPanelWidth == 0, "use whole 8 x 128-byte atoms");
  static constexpr int kRows = kRowCount;
  static constexpr int kWidth = kRowBytes;
  static constexpr int kPanels = kRowBytes / kPanelWidth;
  static constexpr int kPanelBytes = kRows * kPanelWidth;
  static constexpr int kBytes = kRows * kWidth;

  __host__ __device__ static constexpr unsigned offset(unsigned row, unsigned byte) {
    return byte / kPanelWidth * kPanelBytes + row * kPanelWidth +
           (byte % kPanelWidth ^ row % 8 * 16);
  }

  // From the offset of (row, byte) to that of (row + rows, byte + bytes), in two instructions. It
  // takes that 8 divides `rows`, and that `byte` and `bytes` have no bit in common.
  __host__ __device__ static constexpr unsigned moved(unsigned from, unsigned rows,
                                                      unsigned bytes) {
    return (from ^ bytes % kPanelWidth) + bytes / kPanelWidth * kPanelBytes + rows * kPanelWidth;
  }
};

// The two sides of mma.sync want their four 8 x 8 matrices in different orders.
enum class Side { kA, kB };

// A tile of a factor, in the orientation that the factor has in global memory.
template <typename T, int kLineCount, Major kOrder = Major::kK,
          int kDepthCount = kPanelWidth / sizeof(T)>
struct Operand : Tile<kOrder == Major::kK ? kLineCount : kDepthCount,
                      (kOrder == Major::kK ? kDepthCount : kLineCount) * sizeof(T)> {
  using Element = T;
  static constexpr int kLines = kLineCount;
  static constexpr int kDepth = kDepthCount;
  static constexpr int kSteps = kDepth * sizeof(T) / kStepBytes;
  static constexpr Major kMajor = kOrder;
  static constexpr bool kTransposed = kMajor == Major::kMN;

  // The row that `lane` names to ldmatrix.x4, for one step of 16 lines from `first`.
  __host__ __device__ static constexpr unsigned fragment_offset(Side side, unsigned lane,
                                                                unsigned first, unsigned step) {
    static_assert(!kTransposed || sizeof(T) == 2, "ldmatrix transposes only 16-bit elements");
    const unsigned line_half = side == Side::kA ? lane / 8 % 2 : lane / 16;
    const unsigned k_half = side == Side::kA ? lane / 16 : lane / 8 % 2;
    if (kTransposed) {
      const unsigned own = Operand::offset(8 * k_half + lane % 8, 16 * line_half);
      return Operand::moved(own, 16 * step, 2 * first);
    }
    const unsigned own = Operand::offset(8 * line_half + lane % 8, 16 * k_half);
    return Operand::moved(own, first, kStepBytes * step);
  }

  // What tells wgmma of one step of the lines from `first`, a multiple of 64, in the tile at
  // `address`. The hardware swizzles each address that it computes, so a step may start mid-row.
  __host__ __device__ static constexpr unsigned long long descriptor(unsigned address,
                                                                     unsigned first,
                                                                     unsigned step) {
    static_assert(!kTransposed || sizeof(T) == 2, "wgmma transposes only 16-bit elements");
    constexpr unsigned long long kSwizzle128 = 1;
    // From eight rows to the next eight.
    constexpr unsigned long long kStride = 8 * kPanelWidth;
    // From 64 lines to the next 64. A K-major step lies within one panel, and ignores it.
    constexpr unsigned kLeading = kTransposed ? Operand::kPanelBytes : 16;
    const unsigned start = kTransposed ? Operand::offset(16 * step, 2 * first)
                                       : Operand::offset(first, kStepBytes * step);
    const unsigned low = (address & 0x3ffff) / 16 + start / 16 + (kLeading / 16 << 16);
    return kSwizzle128 << 62 | kStride / 16 << 32 | low;
  }
};

// Both instructions give a warp its results in tiles of 16 x 8. A lane has two neighbours in a row
// (half 0, in registers 0 and 1), and the two that lie eight rows below them (half 1).
__host__ __device__ constexpr int result_row(unsigned lane, int half) {
  return lane / 4 + 8 * half;
}
__host__ __device__ constexpr int result_col(unsigned lane) { return lane % 4 * 2; }
