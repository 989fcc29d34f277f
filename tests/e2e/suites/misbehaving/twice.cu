// Ways to get y = 2x wrong. One file and one entry serve them all, so that one build does too.
#include <cmath>
#include <cstdio>

enum Fault {
  kNone,
  kOneElement,
  kNan,
  kNothing,
  kPastTheEnd,
  kBeforeTheStart,
  kChangesInput,
  kRemembers,
  kCrashes,
  kLoops,
  kPrintsForever,
};

__device__ float remembered[100];
__device__ bool known[100];

__global__ void twice(float* x, float* y, int n, int fault) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || fault == kNothing) return;
  y[i] = 2 * x[i];
  if (fault == kRemembers) {
    if (!known[i]) remembered[i] = y[i];
    known[i] = true;
    y[i] = remembered[i];
  }
  if (i != 37) return;
  if (fault == kOneElement) y[i] += 1;
  if (fault == kNan) y[i] = NAN;
  if (fault == kPastTheEnd) y[n] = 0;
  if (fault == kBeforeTheStart) y[-1] = 0;
  if (fault == kChangesInput) x[i] = 0;
  if (fault == kCrashes) *reinterpret_cast<volatile int*>(16) = 0;
  for (volatile int again = fault; again == kLoops || again == kPrintsForever;) {
    if (fault == kPrintsForever) printf("still here\n");
  }
}
