// z = x + y. Twelve bytes move for each addition, so memory is the limit.
#include "common/pack.cuh"

// One element a thread.
__global__ void vector_add_naive(const float* x, const float* y, float* z, long long n) {
  const long long i = grid_thread();
  if (i < n) z[i] = x[i] + y[i];
}

// Four elements a thread: a quarter of the instructions, and four times the bytes in flight.
__global__ void vector_add_packed(const float* __restrict__ x, const float* __restrict__ y,
                                  float* __restrict__ z, long long n) {
  using Floats = Pack<float>;
  const long long first = grid_thread() * Floats::width;
  if (first + Floats::width > n) {
    for (long long i = first; i < n; ++i) z[i] = x[i] + y[i];
    return;
  }
  Floats sum = *reinterpret_cast<const Floats*>(x + first);
  const Floats addend = *reinterpret_cast<const Floats*>(y + first);
#pragma unroll
  for (int i = 0; i < Floats::width; ++i) sum.at[i] += addend.at[i];
  *reinterpret_cast<Floats*>(z + first) = sum;
}
