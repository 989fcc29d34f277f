// Kernels whose time or fate is known beforehand.

__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ void spin(float* y, unsigned long long microseconds) {
  const unsigned long long end = nanoseconds() + 1000 * microseconds;
  while (nanoseconds() < end) {
  }
  *y = 1;
}

__global__ void spin_50us(float* y) { spin(y, 50); }
__global__ void spin_1000us(float* y) { spin(y, 1000); }
__global__ void spin_20000us(float* y) { spin(y, 20000); }

// Each load waits for the one before and skips L1, so the time is that of L2 or of the memory.
__global__ void chase(const unsigned* next, unsigned* y, int steps) {
  unsigned at = 0;
  for (int i = 0; i < steps; ++i) at = __ldcg(next + at);
  *y = at + 1;
}

__global__ void copy_packed(const uint4* x, uint4* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i];
}

__global__ void bad_address(float* y) { y[1LL << 44] = 1; }
__global__ void endless(float* y) { spin(y, 1ULL << 40); }
