// y = x. Each element is read once and written once and nothing is computed, so this is the ceiling
// for every kernel that memory limits.
#include "common/pack.cuh"

// One element a thread: too few bytes are in flight to hide the memory's latency.
__global__ void copy_naive(const float* x, float* y, long long n) {
  const long long i = grid_thread();
  if (i < n) y[i] = x[i];
}

// kPacks packs of 16 bytes a thread, all requested before the first is stored.
template <int kPacks>
__global__ void copy_packed(const float* __restrict__ x, float* __restrict__ y, long long n) {
  using Floats = Pack<float>;
  const long long packs = n / Floats::width;
  const long long first = static_cast<long long>(blockIdx.x) * blockDim.x * kPacks + threadIdx.x;

  Floats held[kPacks];
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    const long long i = first + k * blockDim.x;
    if (i < packs) held[k] = reinterpret_cast<const Floats*>(x)[i];
  }
#pragma unroll
  for (int k = 0; k < kPacks; ++k) {
    const long long i = first + k * blockDim.x;
    if (i < packs) reinterpret_cast<Floats*>(y)[i] = held[k];
  }

  const long long left_over = packs * Floats::width + grid_thread();
  if (left_over < n) y[left_over] = x[left_over];
}
