// The part of describe.h that names CUDA's types. A source must not see them declared unless it has
// included their headers.
#pragma once

#include "describe.h"

struct CUstream_st;
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

// NOLINTBEGIN(modernize-*)
namespace gpubench {
namespace thunk {

GPUBENCH_NUMBER(::__half, 2)
GPUBENCH_NUMBER(::__nv_bfloat16, 3)
GPUBENCH_NUMBER(::__nv_fp8_e4m3, 4)
GPUBENCH_NUMBER(::__nv_fp8_e5m2, 5)

template <>
struct Traits<::CUstream_st*> {
  static constexpr int kKind = 2;
  static constexpr int kType = -1;
};

}  // namespace thunk
}  // namespace gpubench
// NOLINTEND(modernize-*)
