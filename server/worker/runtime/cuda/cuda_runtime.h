// CUDA C++ for g++: what nvcc makes available to every source, on the cpu device.
#pragma once

#ifdef __CUDACC__
// The worker blanks these after preprocessing, which keeps the columns of diagnostics right.
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#else
#define __host__
#define __device__
#define __global__
#endif
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __inline_hint__
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __cluster_dims__(...) _Pragma("GCC error \"'__cluster_dims__' was not declared\"")
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(...) static_cast<void>(0)
#define CUDART_VERSION 12000
#define CUDA_VERSION 12000

#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "gpubench/api.h"
#include "gpubench/atomics.h"
#include "gpubench/bits.h"
#include "gpubench/math.h"
#include "gpubench/threads.h"
#include "gpubench/vectors.h"
#include "gpubench/warp.h"
