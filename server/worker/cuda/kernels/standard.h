// Comes before every source that NVRTC compiles, which has no standard library: the parts of it
// that kernels use. A source that needs more fails to compile, and then goes to nvcc.
#pragma once

#if __has_include(<cuda/std/cstdint>)
#include <cuda/std/climits>
#include <cuda/std/cstdint>
#else
// The packages that PyTorch installs for CUDA 12 leave those out.
#include "integers.h"
#endif

// The toolkit's own headers define some of these macros again, in other words.
#pragma nv_diag_suppress 47

typedef unsigned int uint;
typedef unsigned short ushort;

#define FLT_MAX 0x1.fffffep+127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp+1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define INFINITY (__builtin_bit_cast(float, 0x7f800000))
#define NAN (__builtin_bit_cast(float, 0x7fc00000))
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// Without these, a test of the version would quietly take the branch for an old toolkit.
#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
#ifndef CUDART_VERSION
#define CUDART_VERSION CUDA_VERSION
#endif

namespace std {
using ::abs, ::fabs, ::fma, ::fmax, ::fmin, ::ceil, ::floor, ::isfinite, ::isinf, ::isnan;
using ::cos, ::erf, ::exp, ::exp2, ::log, ::log2, ::pow, ::sin, ::sqrt, ::tanh;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::intptr_t, ::uintptr_t, ::ptrdiff_t, ::size_t;
}  // namespace std
