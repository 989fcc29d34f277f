// The part of describe.h that names CUDA's types. It follows the user's source, which may or may
// not have included their headers.
#pragma once

#include "describe.h"

struct CUstream_st;

// NOLINTBEGIN(modernize-*)
namespace gpubench {
namespace thunk {

#ifdef __CUDA_FP16_TYPES_EXIST__
using ::__half;
#else
struct __half;
#endif
#ifdef __CUDA_BF16_TYPES_EXIST__
using ::__nv_bfloat16;
#else
struct __nv_bfloat16;
#endif
#ifdef __CUDA_FP8_TYPES_EXIST__
using ::__nv_fp8_e4m3;
using ::__nv_fp8_e5m2;
#else
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
#endif

template <typename gpubench_type, bool>
struct WireNumber {
  static constexpr int kWireNumber = -1;
};
GPUBENCH_NUMBER(__half, 2)
GPUBENCH_NUMBER(__nv_bfloat16, 3)
GPUBENCH_NUMBER(__nv_fp8_e4m3, 4)
GPUBENCH_NUMBER(__nv_fp8_e5m2, 5)

template <>
struct WireTraits<::CUstream_st*> {
  static constexpr int kWireKind = 2;
  static constexpr int kWireType = -1;
};

}  // namespace thunk
}  // namespace gpubench
// NOLINTEND(modernize-*)
