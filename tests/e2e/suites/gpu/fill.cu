__global__ void fill_98us(float* y) { y[threadIdx.x] = 1; }
__global__ void fill_48us(float* y) { y[threadIdx.x] = 1; }
__global__ void fill_50us(float* y) { y[threadIdx.x] = 1; }
__global__ void fake_fault(float* y) { y[threadIdx.x] = 1; }
__global__ void fake_hang(float* y) { y[threadIdx.x] = 1; }
__global__ void fake_wrong(float* y) { y[threadIdx.x] = 1; }
