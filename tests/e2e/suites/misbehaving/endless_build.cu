// Instantiates 2^60 templates.
template <int kDepth, unsigned long long kPath>
struct Tree : Tree<kDepth - 1, 2 * kPath>, Tree<kDepth - 1, 2 * kPath + 1> {};
template <unsigned long long kPath>
struct Tree<0, kPath> {};

__global__ void twice(float* x, float* y, int n, int fault) { y[0] = sizeof(Tree<60, 0>); }
