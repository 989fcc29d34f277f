// CUDA C++ for g++: what nvcc makes available to every source, on the cpu device.
#pragma once

#ifdef __CUDACC__
// The worker blanks these after preprocessing, which keeps the columns of diagnostics right.
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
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
// The error says that this name is unknown, and belongs to that kernel alone.
#define __cluster_dims__(...) __attribute__((aligned(__cluster_dims__)))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(...) static_cast<void>(0)
#define CUDART_VERSION 12000
#define CUDA_VERSION 12000
// Helper headers look for the guards of the real ones.
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__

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
