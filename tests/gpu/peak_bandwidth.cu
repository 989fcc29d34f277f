// Prints the bytes a second that the first GPU's memory can move, from its clock and its bus.
#include <cuda.h>

#include <cstdio>

int main() {
  CUdevice device = 0;
  int kilohertz = 0;
  int bits = 0;
  if (cuInit(0) != CUDA_SUCCESS || cuDeviceGet(&device, 0) != CUDA_SUCCESS) return 1;
  cuDeviceGetAttribute(&kilohertz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, device);
  cuDeviceGetAttribute(&bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, device);
  if (kilohertz == 0 || bits == 0) return 1;
  // Data moves on both edges of the clock.
  std::printf("%.0f\n", 2 * 1e3 * kilohertz * bits / 8);
}
