// Fixed-bit-width encoding, as host.cc defines it. Memory is the limit. Packing has to read x
// twice, since no bit has a place until the minimum and the width are known; `bytes` counts it
// once.
#include <cstdint>

#include "common/pack.cuh"
#include "common/reduce.cuh"

// A block works on a tile of 16 KiB of values. That is a multiple of 32 of them, so a tile starts
// on a word at any width.
constexpr int kThreads = 256;
constexpr int kPacks = 4;
template <typename T>
constexpr int kTile = kThreads * kPacks * Pack<T>::width;

// Where in its tile this thread's k-th pack starts.
template <typename T>
__device__ int pack_start(int k) {
  return (k * kThreads + threadIdx.x) * Pack<T>::width;
}

template <typename T>
__device__ int values_in_tile(long long tile, int64_t n) {
  return min(n - tile * kTile<T>, static_cast<long long>(kTile<T>));
}

// This thread's share of a tile of `count` values, with `filler` in place of those past its end.
template <typename T>
__device__ void load_tile(const T* values, int count, T filler, Pack<T> (&packs)[kPacks]) {
  if (count == kTile<T>) {
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
      packs[k] = *reinterpret_cast<const Pack<T>*>(values + pack_start<T>(k));
    }
    return;
  }
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
#pragma unroll
    for (int i = 0; i < Pack<T>::width; ++i) {
      packs[k].at[i] = pack_start<T>(k) + i < count ? values[pack_start<T>(k) + i] : filler;
    }
  }
}

template <typename T>
struct Bounds {
  T least = ~T{0};
  T most = 0;
};

struct Widen {
  template <typename T>
  __device__ Bounds<T> operator()(Bounds<T> a, Bounds<T> b) const {
    return {a.least < b.least ? a.least : b.least, a.most > b.most ? a.most : b.most};
  }
};

// Each block leaves the least and the most of its own tiles, so nothing has to be cleared first.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    find_bounds(const T* __restrict__ x, int64_t n, T* __restrict__ bounds) {
  Bounds<T> own;
  const T filler = x[0];
  for (long long tile = blockIdx.x; tile * kTile<T> < n; tile += gridDim.x) {
    Pack<T> packs[kPacks];
    load_tile(x + tile * kTile<T>, values_in_tile<T>(tile, n), filler, packs);
#pragma unroll
    for (const Pack<T>& pack : packs) {
#pragma unroll
      for (const T value : pack.at) own = Widen()(own, Bounds<T>{value, value});
    }
  }
  own = block_reduce(own, Bounds<T>(), Widen());
  if (threadIdx.x != 0) return;
  bounds[2 * blockIdx.x] = own.least;
  bounds[2 * blockIdx.x + 1] = own.most;
}

// A tile's remainders go to shared memory, and then each thread gathers whole words from them, so
// that no two threads write to one word. It has the same grid as find_bounds().
template <typename T>
__global__ void __launch_bounds__(kThreads)
    pack_tiles(const T* __restrict__ x, uint32_t* __restrict__ words, T* minimum, uint8_t* width,
               int64_t* size, int64_t n, const T* __restrict__ bounds) {
  Bounds<T> all;
  for (int i = threadIdx.x; i < gridDim.x; i += kThreads) {
    all = Widen()(all, Bounds<T>{bounds[2 * i], bounds[2 * i + 1]});
  }
  all = block_reduce(all, Bounds<T>(), Widen());
  const unsigned bits = 64 - __clzll((all.most - all.least) | 1);
  if (grid_thread() == 0) {
    *minimum = all.least;
    *width = bits;
    *size = sizeof(T) + 1 + (n * bits + 7) / 8;
  }

  // Neighbouring lanes read 32 / bits values apart. A gap after every 128 bytes keeps them in
  // different banks when that is a power of two.
  constexpr unsigned kRun = 128 / sizeof(T);
  __shared__ T remainders[kTile<T> + kTile<T> / kRun];
  const auto remainder = [&](unsigned i) -> T& { return remainders[i + i / kRun]; };

  // Backwards, since what find_bounds() read last may still be in L2.
  for (long long tile = (n - 1) / kTile<T> - blockIdx.x; tile >= 0; tile -= gridDim.x) {
    const int count = values_in_tile<T>(tile, n);
    Pack<T> packs[kPacks];
    load_tile(x + tile * kTile<T>, count, all.least, packs);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kPacks; ++k) {
#pragma unroll
      for (int i = 0; i < Pack<T>::width; ++i) {
        remainder(pack_start<T>(k) + i) = packs[k].at[i] - all.least;
      }
    }
    __syncthreads();

    uint32_t* out = words + tile * (kTile<T> / 32) * bits;
    for (unsigned at = 32 * threadIdx.x; at < count * bits; at += 32 * kThreads) {
      unsigned i = at / bits;
      const unsigned skipped = at - i * bits;
      uint32_t word = remainder(i) >> skipped;
      for (unsigned filled = bits - skipped; filled < 32; filled += bits) {
        word |= static_cast<uint32_t>(remainder(++i)) << filled;
      }
      out[at / 32] = word;
    }
  }
}

// The `width` bits from bit `at` on. It loads no word that holds none of them.
template <typename T>
__device__ T read_bits(const uint32_t* words, unsigned at, int width) {
  words += at / 32;
  const int shift = at % 32;
  const uint32_t second = shift + width > 32 ? words[1] : 0;
  T bits = __funnelshift_r(words[0], second, shift);
  if constexpr (sizeof(T) > 4) {
    bits |= T{__funnelshift_r(second, shift + width > 64 ? words[2] : 0, shift)} << 32;
  }
  return bits & ~T{0} >> (8 * sizeof(T) - width);
}

// One block a tile. Neighbouring values share words, which L1 serves; the stores have 16 bytes.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    unpack_tiles(const uint32_t* __restrict__ words, T* __restrict__ y, T minimum, int width,
                 int64_t n) {
  const long long tile = blockIdx.x;
  const int count = values_in_tile<T>(tile, n);
  words += tile * (kTile<T> / 32) * width;
  y += tile * kTile<T>;
  const auto value = [&](int i) -> T { return minimum + read_bits<T>(words, i * width, width); };
  if (count < kTile<T>) {
    for (int i = threadIdx.x; i < count; i += kThreads) y[i] = value(i);
    return;
  }
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    Pack<T> pack;
#pragma unroll
    for (int i = 0; i < Pack<T>::width; ++i) pack.at[i] = value(pack_start<T>(k) + i);
    *reinterpret_cast<Pack<T>*>(y + pack_start<T>(k)) = pack;
  }
}
