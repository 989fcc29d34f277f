// The 8-bit floats on the cpu device.
#pragma once

#define __CUDA_FP8_TYPES_EXIST__

#include "cuda_bf16.h"

using __nv_fp8_storage_t = unsigned char;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

inline __nv_fp8_storage_t __nv_cvt_double_to_fp8(double value, __nv_saturation_t saturation,
                                                 __nv_fp8_interpretation_t format) {
  const bool saturate = saturation == __NV_SATFINITE;
  return format == __NV_E4M3 ? gpubench::elements::F8e4m3::Encode(value, saturate)
                             : gpubench::elements::F8e5m2::Encode(value, saturate);
}

inline __nv_fp8_storage_t __nv_cvt_float_to_fp8(float value, __nv_saturation_t saturation,
                                                __nv_fp8_interpretation_t format) {
  return __nv_cvt_double_to_fp8(value, saturation, format);
}

inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t bits,
                                          __nv_fp8_interpretation_t format) {
  return __half(format == __NV_E4M3 ? gpubench::elements::F8e4m3::Decode(bits)
                                    : gpubench::elements::F8e5m2::Decode(bits));
}

#define GPUBENCH_FP8(name, Format)                                                                 \
  struct __nv_fp8_##name {                                                                         \
    __nv_fp8_##name() = default;                                                                   \
    template <typename Number, typename = decltype(double(Number()))>                              \
    explicit __nv_fp8_##name(Number value) : __x(Format::Encode(double(value), true)) {}           \
    template <typename Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>            \
    explicit operator Number() const {                                                             \
      return Number(Format::Decode(__x));                                                          \
    }                                                                                              \
    explicit operator __half() const { return Format::Decode(__x); }                               \
    explicit operator __nv_bfloat16() const { return Format::Decode(__x); }                        \
    __nv_fp8_storage_t __x;                                                                        \
  };                                                                                               \
  struct alignas(2) __nv_fp8x2_##name {                                                            \
    __nv_fp8x2_##name() = default;                                                                 \
    explicit __nv_fp8x2_##name(float2 v)                                                           \
        : __x(Format::Encode(v.x, true) | Format::Encode(v.y, true) << 8) {}                       \
    explicit operator float2() const {                                                             \
      return make_float2(Format::Decode(__x), Format::Decode(__x >> 8));                           \
    }                                                                                              \
    unsigned short __x;                                                                            \
  };                                                                                               \
  struct alignas(4) __nv_fp8x4_##name {                                                            \
    __nv_fp8x4_##name() = default;                                                                 \
    explicit __nv_fp8x4_##name(float4 v)                                                           \
        : __x(__nv_fp8x2_##name(float2{v.x, v.y}).__x |                                            \
              unsigned{__nv_fp8x2_##name(float2{v.z, v.w}).__x} << 16) {}                          \
    explicit operator float4() const {                                                             \
      return make_float4(Format::Decode(__x), Format::Decode(__x >> 8), Format::Decode(__x >> 16), \
                         Format::Decode(__x >> 24));                                               \
    }                                                                                              \
    unsigned __x;                                                                                  \
  };
GPUBENCH_FP8(e4m3, gpubench::elements::F8e4m3)
GPUBENCH_FP8(e5m2, gpubench::elements::F8e5m2)
