// y = 2x over 100 elements. Each kernel but the first has a flaw, which leaves its output right or,
// in the last, may make the GPU fault.

__global__ void plain(const float* x, float* y, float*) {
  if (threadIdx.x < 100) y[threadIdx.x] = 2 * x[threadIdx.x];
}

__global__ void reads_past_the_end(const volatile float* x, float* y, float*) {
  const float value = x[threadIdx.x];
  if (threadIdx.x < 100) y[threadIdx.x] = 2 * value;
}

__global__ void reads_unwritten(const float* x, float* y, volatile float* scratch) {
  *scratch = *scratch;
  if (threadIdx.x < 100) y[threadIdx.x] = 2 * x[threadIdx.x];
}

__global__ void races(const float* x, float* y, float* scratch) {
  __shared__ volatile float shared[128];
  shared[threadIdx.x] = threadIdx.x;
  *scratch = shared[127 - threadIdx.x];
  if (threadIdx.x < 100) y[threadIdx.x] = 2 * x[threadIdx.x];
}

__global__ void misuses_a_barrier(const float* x, float* y, float*) {
  if (threadIdx.x < 17) __syncwarp(0xffff);
  if (threadIdx.x < 100) y[threadIdx.x] = 2 * x[threadIdx.x];
}
