#include "scale.h"

void fast(const float* x, float* y, int n) {
  for (int i = 0; i < n; ++i) y[i] = SCALE * x[i];
}
