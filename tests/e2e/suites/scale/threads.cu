#include "scale.h"

__global__ void threads(const float* x, float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = SCALE * x[threadIdx.x];
}
