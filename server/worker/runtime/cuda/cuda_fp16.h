// __half and __half2 on the cpu device.
#pragma once

#define __CUDA_FP16_TYPES_EXIST__

#include "cuda_runtime.h"

#define GPUBENCH_ONE __half
#define GPUBENCH_TWO __half2
#define GPUBENCH_FORMAT gpubench::elements::F16
#define GPUBENCH_NAME(before, after) before##half##after
#include "gpubench/narrow.h"

using half = __half;
using half2 = __half2;

GPUBENCH_INTEGER_CONVERSIONS(half, __half)
GPUBENCH_INTEGER_CONVERSION(half, __half, short, short)
GPUBENCH_INTEGER_CONVERSION(half, __half, ushort, unsigned short)

inline __half2 __half2half2(__half a) { return {a, a}; }

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
