// ptx/wgmma.cuh on the cpu device. An instruction reads shared memory and writes its sums only at
// the wait. Fences do nothing, so a missing one goes unnoticed.
#pragma once

namespace model {

// The 128-byte swizzle: bits 7 to 9 of an address flip its bits 4 to 6.
inline unsigned swizzle(unsigned address) { return address ^ (address >> 7 & 7) << 4; }

// Reads a line of the matrix that a descriptor names, by the manual's canonical layouts. With T
// elements in 16 bytes, K-major is ((8,m),(T,2)):((8T,SBO),(1,T)), and MN-major is
// ((T,8,m),(8,k)):((1,T,LBO),(8T,SBO)).
template <typename Of>
void read_line(Line& to, unsigned long long descriptor, unsigned line) {
  using T = typename Of::Element;
  const unsigned start = (descriptor & 0x3fff) << 4;
  const unsigned leading = (descriptor >> 16 & 0x3fff) << 4;
  const unsigned stride = (descriptor >> 32 & 0x3fff) << 4;
  assert(descriptor >> 46 == 1 << 16 && (start >> 7 & 7) == 0);
  const unsigned char* shared = memory(kSharedBase);
  for (int k = 0; k < kDepth<T>; ++k) {
    const unsigned offset = Of::kTransposed
                                ? line % 64 * 2 + line / 64 * leading + k % 8 * 128 + k / 8 * stride
                                : line % 8 * 128 + line / 8 * stride + k * sizeof(T);
    to[k] = element<T>(shared + (swizzle(start + offset) - kSharedBase), 0);
  }
}

// One thread's part of an instruction.
struct Product {
  float (*sums)[4];
  int tiles;
  bool add;
  unsigned long long a, b;
  // Null if `rows` came from registers.
  void (*read_a)(Line&, unsigned long long, unsigned);
  void (*read_b)(Line&, unsigned long long, unsigned);
  float (*add_products)(float, const Line&, const Line&);
  Line rows[2];

  void finish() {
    for (int half = 0; half < 2 && read_a != nullptr; ++half) {
      read_a(rows[half], a, threadIdx.x / 32 % 4 * 16 + lane() / 4 + 8 * half);
    }
    for (int i = 0; i < 2 * tiles; ++i) {
      Line col;
      read_b(col, b, i / 2 * 8 + lane() % 4 * 2 + i % 2);
      for (int half = 0; half < 2; ++half) {
        float& sum = sums[i / 2][2 * half + i % 2];
        sum = add_products(add ? sum : 0, rows[half], col);
      }
    }
  }
};
using Products = Pending<Product, 16>;

}  // namespace model

inline void fence_async_reads() {}
inline void wgmma_fence() { __syncwarp(); }
inline void wgmma_commit() { model::Products::own().commit(); }

// Whoever could overwrite the factors too early gets the chance first.
template <int kPending>
void wgmma_wait() {
  __nanosleep(0);
  model::Products::own().wait(kPending);
  __syncwarp();
}

inline void pin(float&) {}
inline void pin(unsigned&) {}

template <typename A, typename B, int kTiles>
void wgmma(float (&sums)[kTiles][4], unsigned long long a, unsigned long long b, bool add = true) {
  model::Products::own().start({sums, kTiles, add, a, b, model::read_line<A>, model::read_line<B>,
                                model::add_products<typename B::Element>});
}

template <typename B, int kTiles>
void wgmma(float (&sums)[kTiles][4], const unsigned (&a)[4], unsigned long long b,
           bool add = true) {
  using T = typename B::Element;
  model::Product product = {
      sums, kTiles, add, 0, b, nullptr, model::read_line<B>, model::add_products<T>};
  const model::Line* rows = model::gather_rows<T>(a);
  for (int half = 0; half < 2; ++half) {
    memcpy(product.rows[half], rows[model::lane() / 4 + 8 * half], sizeof(model::Line));
  }
  __syncwarp();
  model::Products::own().start(product);
}
