// The two factors of a matrix product, c[i][j] = sum over k of a(i, k) * b(j, k).
#pragma once

// The dimension along which neighbours in memory lie: the one summed over, or the other.
enum class Major { kK, kMN };

// Stored as [extent, depth] if it is K-major, and otherwise as [depth, extent]. The extent is M
// for a and N for b, and the depth is K.
template <typename T, Major kMajor = Major::kK>
struct Factor {
  const T* data;
  int extent;
  int depth;

  __host__ __device__ int rows() const { return kMajor == Major::kK ? extent : depth; }
  __host__ __device__ int cols() const { return kMajor == Major::kK ? depth : extent; }

  __device__ float operator()(long long i, long long k) const {
    return float(data[kMajor == Major::kK ? i * depth + k : k * extent + i]);
  }
};
