// The mathematical functions that CUDA has beyond <math.h>. The fast ones are exact here.
#pragma once

#include <math.h>

// The C library may declare any of these names, so they have its linkage.
extern "C" {
inline float __expf(float x) noexcept { return expf(x); }
inline float __exp10f(float x) noexcept { return exp10f(x); }
inline float __logf(float x) noexcept { return logf(x); }
inline float __log2f(float x) noexcept { return log2f(x); }
inline float __log10f(float x) noexcept { return log10f(x); }
inline float __sinf(float x) noexcept { return sinf(x); }
inline float __cosf(float x) noexcept { return cosf(x); }
inline float __tanf(float x) noexcept { return tanf(x); }
inline float __tanhf(float x) noexcept { return tanhf(x); }
inline float __powf(float x, float y) noexcept { return powf(x, y); }
inline void __sincosf(float x, float* sine, float* cosine) noexcept { sincosf(x, sine, cosine); }
inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
inline float rsqrtf(float x) noexcept { return 1 / sqrtf(x); }
inline double sinpi(double x) noexcept { return sin(M_PI * remainder(x, 2.0)); }
inline double cospi(double x) noexcept { return cos(M_PI * remainder(x, 2.0)); }
inline float sinpif(float x) noexcept { return sinpi(x); }
inline float cospif(float x) noexcept { return cospi(x); }
}

inline float rsqrt(float x) { return rsqrtf(x); }
inline double rcbrt(double x) { return 1 / cbrt(x); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return normcdf(x); }
inline float rhypotf(float x, float y) { return 1 / hypotf(x, y); }
inline float norm3df(float x, float y, float z) { return hypotf(hypotf(x, y), z); }
inline void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x);
  *cosine = cospif(x);
}

inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
inline float __frsqrt_rn(float x) { return rsqrt(double{x}); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

#define GPUBENCH_ROUNDED(prefix, T)                   \
  inline T prefix##add_rn(T a, T b) { return a + b; } \
  inline T prefix##sub_rn(T a, T b) { return a - b; } \
  inline T prefix##mul_rn(T a, T b) { return a * b; } \
  inline T prefix##div_rn(T a, T b) { return a / b; } \
  inline T prefix##rcp_rn(T x) { return 1 / x; }      \
  inline T prefix##sqrt_rn(T x) { return sqrt(x); }
GPUBENCH_ROUNDED(__f, float)
GPUBENCH_ROUNDED(__d, double)

// As fmin and fmax, a NaN gives way to a number.
#define GPUBENCH_MIN_MAX(T, A, B)                                        \
  inline T min(A a, B b) { return (T)b < (T)a || a != a ? (T)b : (T)a; } \
  inline T max(A a, B b) { return (T)a < (T)b || a != a ? (T)b : (T)a; }
#define GPUBENCH_MIN_MAX_PAIR(Narrow, Wide) \
  GPUBENCH_MIN_MAX(Narrow, Narrow, Narrow)  \
  GPUBENCH_MIN_MAX(Wide, Wide, Wide)        \
  GPUBENCH_MIN_MAX(Wide, Narrow, Wide)      \
  GPUBENCH_MIN_MAX(Wide, Wide, Narrow)
GPUBENCH_MIN_MAX_PAIR(int, unsigned)
GPUBENCH_MIN_MAX_PAIR(long, unsigned long)
GPUBENCH_MIN_MAX_PAIR(long long, unsigned long long)
GPUBENCH_MIN_MAX_PAIR(float, double)

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }
