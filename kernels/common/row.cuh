// How a one-dimensional block walks a row of f32 or bf16: in packs of kWidth elements, of which
// neighbouring threads take neighbouring ones. kWidth divides the row's length. It is 16 bytes'
// worth where that is so, and otherwise 1.
#pragma once

#include <cuda_bf16.h>

#include "common/pack.cuh"

// A pack, widened for arithmetic.
template <int kWidth>
struct Floats {
  __device__ float& operator[](int i) { return at[i]; }
  __device__ float operator[](int i) const { return at[i]; }

  float at[kWidth];
};

template <typename T, int kWidth>
__device__ Floats<kWidth> widen(Pack<T, kWidth> pack) {
  Floats<kWidth> values;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) values[i] = float(pack.at[i]);
  return values;
}

// Pack number `pack` of `row`.
template <int kWidth, typename T>
__device__ Floats<kWidth> load_pack(const T* row, int pack) {
  return widen(reinterpret_cast<const Pack<T, kWidth>*>(row)[pack]);
}

template <int kWidth, typename T>
__device__ void store_pack(T* row, int pack, Floats<kWidth> values) {
  Pack<T, kWidth> rounded;
#pragma unroll
  for (int i = 0; i < kWidth; ++i) rounded.at[i] = T(values[i]);
  reinterpret_cast<Pack<T, kWidth>*>(row)[pack] = rounded;
}

// One instruction rounds two floats to bf16, and leaves them packed.
__device__ inline void store_pack(__nv_bfloat16* row, int pack, Floats<8> values) {
  Pack<__nv_bfloat162> pairs;
#pragma unroll
  for (int i = 0; i < 4; ++i) pairs.at[i] = __floats2bfloat162_rn(values[2 * i], values[2 * i + 1]);
  reinterpret_cast<Pack<__nv_bfloat162>*>(row)[pack] = pairs;
}

// Where row number `row` begins. A matrix may have more than 2^31 elements.
template <typename T>
__device__ T* row_of(T* matrix, long long row, int cols) {
  return matrix + row * cols;
}

// A row, of which each thread holds kPacks packs in registers, from pack number `first` on. All
// are requested before any is awaited, which is what keeps the memory busy.
template <typename T, int kWidth, int kPacks>
struct HeldRow {
  static constexpr int held_packs = kPacks;

  __device__ HeldRow(const T* row, int cols, int first = 0)
      : memory(reinterpret_cast<const Pack<T, kWidth>*>(row)), first(first), end(cols / kWidth) {
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      if (pack_number(k) < end) held[k] = memory[pack_number(k)];
    }
  }

  __device__ int pack_number(int k) const { return first + k * blockDim.x + threadIdx.x; }

  const Pack<T, kWidth>* memory;
  int first;
  int end;
  Pack<T, kWidth> held[kPacks];
};

// Calls visit(pack number, Floats of each row...) for the packs that this thread holds.
template <typename Visit, typename Row, typename... Rows>
__device__ void each_held_pack(Visit visit, const Row& row, const Rows&... rows) {
#pragma unroll
  for (int k = 0; k < Row::held_packs; ++k) {
    const int pack = row.pack_number(k);
    if (pack < row.end) visit(pack, widen(row.held[k]), widen(rows.held[k])...);
  }
}

// Likewise, and goes on to the rows' end. What the block has no registers for is read at each call,
// after the first one from the caches.
template <typename Visit, typename Row, typename... Rows>
__device__ void each_pack(Visit visit, const Row& row, const Rows&... rows) {
  each_held_pack(visit, row, rows...);
#pragma unroll 1
  for (int pack = row.pack_number(Row::held_packs); pack < row.end; pack += blockDim.x) {
    visit(pack, widen(row.memory[pack]), widen(rows.memory[pack])...);
  }
}

// One pass over rows of any length, with kPacks packs of each in flight for each thread.
template <int kWidth, int kPacks, typename Visit, typename... T>
__device__ void stream_packs(Visit visit, int cols, const T*... rows) {
#pragma unroll 1
  for (int first = 0; first < cols / kWidth; first += kPacks * blockDim.x) {
    each_held_pack(visit, HeldRow<T, kWidth, kPacks>(rows, cols, first)...);
  }
}
