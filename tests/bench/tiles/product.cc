// A product of square matrices, in tiles. docs/tuning.md compares a search of them with their
// sweep.
#include <algorithm>
#include <cstddef>

void Plain(const float* a, const float* b, float* c, std::ptrdiff_t n) {
  std::fill_n(c, n * n, 0.0F);
  for (std::ptrdiff_t i = 0; i < n; ++i) {
    for (std::ptrdiff_t k = 0; k < n; ++k) {
      for (std::ptrdiff_t j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
}

// Adds `depth` products to one tile of c, whose sums are meant to stay in registers.
template <int kRows, int kColumns>
void AddToTile(const float* a, const float* b, float* c, std::ptrdiff_t n, int depth) {
  float sums[kRows][kColumns] = {};
  for (int k = 0; k < depth; ++k) {
    for (int i = 0; i < kRows; ++i) {
      for (int j = 0; j < kColumns; ++j) sums[i][j] += a[i * n + k] * b[k * n + j];
    }
  }
  for (int i = 0; i < kRows; ++i) {
    for (int j = 0; j < kColumns; ++j) c[i * n + j] += sums[i][j];
  }
}

template <int kRows, int kColumns>
void Tiled(const float* a, const float* b, float* c, std::ptrdiff_t n, int depth, int panel) {
  std::fill_n(c, n * n, 0.0F);
  for (std::ptrdiff_t k = 0; k < n; k += depth) {
    for (std::ptrdiff_t left = 0; left < n; left += panel) {
      for (std::ptrdiff_t i = 0; i < n; i += kRows) {
        for (std::ptrdiff_t j = left; j < left + panel; j += kColumns)
          AddToTile<kRows, kColumns>(a + i * n + k, b + k * n + j, c + i * n + j, n, depth);
      }
    }
  }
}
