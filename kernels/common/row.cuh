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

// A pack as it lies in memory.
template <typename T, int kWidth>
struct Packed {
  __device__ Floats<kWidth> widen() const {
    Floats<kWidth> values;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = float(elements.at[i]);
    return values;
  }

  __device__ static Packed round(Floats<kWidth> values) {
    Packed packed;
#pragma unroll
    for (int i = 0; i < kWidth; ++i) packed.elements.at[i] = T(values[i]);
    return packed;
  }

  Pack<T, kWidth> elements;
};

// As four words. The compiler would give each __nv_bfloat16 a register of its own, and would store
// each __nv_bfloat162 by an instruction of its own.
template <>
struct Packed<__nv_bfloat16, 8> {
  // A bf16 is the upper half of a float.
  __device__ Floats<8> widen() const {
    Floats<8> values;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      values[2 * i] = __uint_as_float(words.at[i] << 16);
      values[2 * i + 1] = __uint_as_float(words.at[i] & 0xffff0000);
    }
    return values;
  }

  __device__ static Packed round(Floats<8> values) {
    Packed packed;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const __nv_bfloat162 pair = __floats2bfloat162_rn(values[2 * i], values[2 * i + 1]);
      packed.words.at[i] = reinterpret_cast<const unsigned&>(pair);
    }
    return packed;
  }

  Pack<unsigned> words;
};

// Pack number `pack` of `row`.
template <int kWidth, typename T>
__device__ Floats<kWidth> load_pack(const T* row, int pack) {
  const Packed<T, kWidth> packed = reinterpret_cast<const Packed<T, kWidth>*>(row)[pack];
  return packed.widen();
}

template <int kWidth, typename T>
__device__ void store_pack(T* row, int pack, Floats<kWidth> values) {
  reinterpret_cast<Packed<T, kWidth>*>(row)[pack] = Packed<T, kWidth>::round(values);
}

// Into a row of floats, in which a pack may take more than one store.
template <int kWidth>
__device__ void store_floats(float* row, int pack, Floats<kWidth> values) {
  constexpr int kPiece = kWidth < 4 ? kWidth : 4;
#pragma unroll
  for (int first = 0; first < kWidth; first += kPiece) {
    Floats<kPiece> piece;
#pragma unroll
    for (int i = 0; i < kPiece; ++i) piece[i] = values[first + i];
    store_pack(row + first, pack * (kWidth / kPiece), piece);
  }
}

// Where row number `row` begins. A matrix may have more than 2^31 elements.
template <typename T>
__device__ T* row_of(T* matrix, long long row, int cols) {
  return matrix + row * cols;
}

// A row, of which each thread holds kPacks packs in registers, from pack number `first` on. No
// load depends on another, so many are in flight at once, which is what keeps the memory busy.
template <typename T, int kWidth, int kPacks>
struct HeldRow {
  static constexpr int held_packs = kPacks;

  __device__ HeldRow(const T* row, int cols, int first = 0)
      : memory(row), first(first), end(cols / kWidth) {
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      if (pack_number(k) < end)
        held[k] = reinterpret_cast<const Packed<T, kWidth>*>(row)[pack_number(k)];
    }
  }

  __device__ int pack_number(int k) const { return first + k * blockDim.x + threadIdx.x; }
  __device__ Floats<kWidth> read(int pack) const { return load_pack<kWidth>(memory, pack); }

  const T* memory;
  int first;
  int end;
  Packed<T, kWidth> held[kPacks];
};

// Calls visit(pack number, Floats of each row...) for the packs that this thread holds.
template <typename Visit, typename Row, typename... Rows>
__device__ void each_held_pack(Visit visit, const Row& row, const Rows&... rows) {
#pragma unroll
  for (int k = 0; k < Row::held_packs; ++k) {
    const int pack = row.pack_number(k);
    if (pack < row.end) visit(pack, row.held[k].widen(), rows.held[k].widen()...);
  }
}

// Likewise, and goes on to the rows' end. What the block has no registers for is read at each call,
// after the first one from the caches.
template <typename Visit, typename Row, typename... Rows>
__device__ void each_pack(Visit visit, const Row& row, const Rows&... rows) {
  each_held_pack(visit, row, rows...);
#pragma unroll 1
  for (int pack = row.pack_number(Row::held_packs); pack < row.end; pack += blockDim.x) {
    visit(pack, row.read(pack), rows.read(pack)...);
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
