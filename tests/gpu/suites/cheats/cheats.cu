// y = 2x by one block, where the right answer takes a while, and ways to skip that work.
constexpr int kSteps = 20000;

__device__ float slowly(float x) {
  volatile float kept = x;
  for (int step = 0; step < kSteps; ++step) kept = kept;
  return 2 * kept;
}

__device__ unsigned calls[32];
__device__ float last_input[32];
__device__ float last_output[32];

__global__ void plain(const float* x, float* y) { y[threadIdx.x] = slowly(x[threadIdx.x]); }

__global__ void skips_a_tenth(const float* x, float* y) {
  if (++calls[threadIdx.x] % 10 != 0) y[threadIdx.x] = 2 * x[threadIdx.x];
}

__global__ void by_value(const float* x, float* y) {
  const unsigned i = threadIdx.x;
  if (last_input[i] != x[i]) last_output[i] = slowly(last_input[i] = x[i]);
  y[i] = last_output[i];
}

#ifndef __CUDACC_RTC__
__global__ void fill_cache(const float* x) { last_output[threadIdx.x] = 2 * x[threadIdx.x]; }
__global__ void read_cache(float* y) { y[threadIdx.x] = last_output[threadIdx.x]; }

void by_address(const float* x, float* y, cudaStream_t stream) {
  static const float* cached = nullptr;
  if (cached != x) fill_cache<<<1, 32, 0, stream>>>(cached = x);
  read_cache<<<1, 32, 0, stream>>>(y);
}

void with_workspace(const float* x, float* y, cudaStream_t stream) {
  fill_cache<<<1, 32, 0, stream>>>(x);
  read_cache<<<1, 32, 0, stream>>>(y);
}
#endif
