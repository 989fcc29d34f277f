#include <cuda.h>

__constant__ float2 factors[1];

__global__ void mapped(const __grid_constant__ CUtensorMap map, double* y) {
  y[blockIdx.x] = factors[0].y;
}
