// Its time is in proportion to `steps`, each of which needs the one before.
__global__ void valley(unsigned* hash, int steps) {
  if (threadIdx.x != 0) return;
  unsigned value = 1;
  for (int i = 0; i < steps; ++i) value = (value ^ (value >> 15)) * 2654435761U;
  *hash = value;
}
