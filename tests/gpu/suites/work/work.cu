// Kernels whose work is a count, and kPercent - 100 percent more.

// No constant, since the compiler would then give the two sides loops that differ in speed.
__constant__ int kPercent = 100;

// Each step waits for the one before, so the clock alone decides the time.
extern "C" __global__ void hash(unsigned* hashes, int steps) {
  unsigned state = threadIdx.x;
#pragma unroll 1
  for (int i = steps / 100 * kPercent; i > 0; --i) state = (state ^ i) * 0x9e3779b1 + (state >> 15);
  hashes[blockIdx.x * blockDim.x + threadIdx.x] = state;
}

// Memory alone decides the time.
extern "C" __global__ void copy(const uint4* x, uint4* y, int packs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < packs / 100 * kPercent) y[i] = x[i];
}
