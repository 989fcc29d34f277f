// One call of cuBLAS for each group. Each pays for a launch and for a last wave that is partly
// idle. The host must know the groups, and learns them untimed.
#include "tensor_cores/cublas.cuh"

#include <vector>

using T = __nv_bfloat16;

static std::vector<int> known_ends;

// A setup is passed what the entry is.
void read_groups(const T*, const T*, const int* ends, T*, int groups, int, int, int, cudaStream_t) {
  cublas_setup();
  known_ends.resize(groups);
  require(cudaMemcpy(known_ends.data(), ends, groups * sizeof(int), cudaMemcpyDeviceToHost));
}

void grouped_gemm_cublas(const T* a, const T* b, const int* /*ends*/, T* c, int groups, int /*m*/,
                         int n, int k, cudaStream_t stream) {
  for (int group = 0; group < groups; ++group) {
    const int first = group == 0 ? 0 : known_ends[group - 1];
    if (first == known_ends[group]) continue;
    cublas_product(Factor<T>{a + 1LL * first * k, known_ends[group] - first, k},
                   Factor<T>{b + 1LL * group * n * k, n, k}, c + 1LL * first * n, stream);
  }
}
