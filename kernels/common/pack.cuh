// Neighbouring elements that move in one load or store.
#pragma once

// The widest access is 16 bytes. A pack's address must be a multiple of its size.
template <typename T, int kWidth = 16 / sizeof(T)>
struct alignas(sizeof(T) * kWidth) Pack {
  static_assert(sizeof(T) * kWidth <= 16, "no instruction moves more than 16 bytes");
  static constexpr int width = kWidth;

  T at[kWidth];
};

// This thread's index in a one-dimensional grid, which may have more than 2^32 threads.
__device__ inline long long grid_thread() {
  return static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
}
