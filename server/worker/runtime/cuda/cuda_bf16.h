// __nv_bfloat16 and __nv_bfloat162 on the cpu device.
#pragma once

#define __CUDA_BF16_TYPES_EXIST__

#include "cuda_fp16.h"

#define GPUBENCH_ONE __nv_bfloat16
#define GPUBENCH_TWO __nv_bfloat162
#define GPUBENCH_FORMAT gpubench::elements::Bf16
#define GPUBENCH_NAME(before, after) before##bfloat16##after
#include "gpubench/narrow.h"

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

GPUBENCH_INTEGER_CONVERSIONS(bfloat16, __nv_bfloat16)
GPUBENCH_INTEGER_CONVERSION(bfloat16, __nv_bfloat16, short, short)
GPUBENCH_INTEGER_CONVERSION(bfloat16, __nv_bfloat16, ushort, unsigned short)

inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return {a, a}; }

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
