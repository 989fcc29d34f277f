// Launchers of one kernel of known length, which differ in how they use streams.

__global__ void spin_200us(float* y) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < 200000);
  *y = 1;
}

void given(float* y, cudaStream_t stream) { spin_200us<<<1, 1, 0, stream>>>(y); }

void legacy(float* y) { spin_200us<<<1, 1>>>(y); }

void both(float* y, cudaStream_t stream) {
  given(y, stream);
  legacy(y);
}

void waits(float* y) {
  legacy(y);
  cudaDeviceSynchronize();
}

void aside(float* y) {
  cudaStream_t own;
  cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  given(y, own);
  cudaStreamDestroy(own);
}
