// Enough of the tensor cores' interface that a file's other kernels compile. Code that reaches it
// needs a GPU.
#pragma once

#include "cuda_bf16.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

template <typename Use, int kM, int kN, int kK, typename T, typename Layout = void>
struct fragment {
  using element_type = std::conditional_t<std::is_same_v<T, precision::tf32>, float, T>;
  static constexpr int num_elements = 8;
  element_type x[num_elements];
};

#define GPUBENCH_WMMA(name)              \
  template <typename... Arguments>       \
  void name(Arguments&&...) {            \
    gpubench::needs_gpu::tensor_cores(); \
  }
GPUBENCH_WMMA(fill_fragment)
GPUBENCH_WMMA(load_matrix_sync)
GPUBENCH_WMMA(store_matrix_sync)
GPUBENCH_WMMA(mma_sync)

inline float __float_to_tf32(float value) {
  gpubench::needs_gpu::tensor_cores();
  return value;
}

}  // namespace nvcuda::wmma
