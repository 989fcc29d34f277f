// y = 2x, by kernels that take it in each way that a suite can describe.
#include <cuda_bf16.h>

struct Tensor {
  const float* data;
  int extents[2];
};
struct Work {
  bool is_on;
  Tensor in;
  double factor;
  float* out;
};
struct Scale {
  int first;
  float factor;
};
__constant__ Scale scale;
__constant__ float2 factors[2];

__global__ void plain(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }

__global__ void by_struct(Work work) {
  if (work.is_on && threadIdx.x < work.in.extents[0] * work.in.extents[1])
    work.out[threadIdx.x] = work.factor * work.in.data[threadIdx.x];
}

__global__ void by_vector(const float* x, float* y, float4 v, dim3 size) {
  y[threadIdx.x] = (v.x + 2 * v.y + 3 * v.z + 4 * v.w) * x[threadIdx.x] * size.z;
}

__global__ void by_constants(const float* x, float* y) {
  y[threadIdx.x] = scale.factor * factors[scale.first].y * x[threadIdx.x];
}

template <typename T>
__global__ void in_type(const T* x, T* y) {
  y[threadIdx.x] = x[threadIdx.x] + x[threadIdx.x];
}

// These have one name, and differ in their kind, count, types or const alone.
__global__ void twice(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
__global__ void twice(const double* x, double* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
__global__ void twice(const float* x, float* y, float factor) {
  y[threadIdx.x] = factor * x[threadIdx.x];
}
void twice(float* x, float* y) { twice<<<1, 64>>>(static_cast<const float*>(x), y); }
void twice(const float* x, float* y, int block) { twice<<<1, block>>>(x, y); }

void launch_by_struct(const Work& work) { by_struct<<<1, 64>>>(work); }

__global__ void partial_sums(const float* x, float* sums, int each) {
  float sum = 0;
  for (int i = 0; i < each; ++i) sum += x[blockIdx.x * each + i];
  sums[blockIdx.x] = sum;
}
