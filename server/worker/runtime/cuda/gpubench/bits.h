// Integer intrinsics, and conversions between integers and floats.
#pragma once

#include "../../floats.h"
#include "vectors.h"

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

inline unsigned long long __brevll(unsigned long long x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline int __mul24(int a, int b) { return 1LL * (a << 8 >> 8) * (b << 8 >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return 1LL * a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return 1ULL * a * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128{a} * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}
inline unsigned __sad(int a, int b, unsigned c) { return c + (a > b ? 0U + a - b : 0U + b - a); }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return c + (a > b ? a - b : b - a); }

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (1ULL * high << 32 | low) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift < 32 ? 32 - shift : 0);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) {
    result |= ((1ULL * high << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  }
  return result;
}

#define GPUBENCH_DP4A(T, Vector)                                                                  \
  inline T __dp4a(Vector a, Vector b, T c) {                                                      \
    return 0U + c + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                                \
  }                                                                                               \
  inline T __dp4a(T a, T b, T c) {                                                                \
    return __dp4a(gpubench::elements::BitCast<Vector>(a), gpubench::elements::BitCast<Vector>(b), \
                  c);                                                                             \
  }
GPUBENCH_DP4A(int, char4)
GPUBENCH_DP4A(unsigned, uchar4)

#define GPUBENCH_BIT_CAST(name, To, From) \
  inline To name(From x) { return gpubench::elements::BitCast<To>(x); }
GPUBENCH_BIT_CAST(__float_as_int, int, float)
GPUBENCH_BIT_CAST(__float_as_uint, unsigned, float)
GPUBENCH_BIT_CAST(__int_as_float, float, int)
GPUBENCH_BIT_CAST(__uint_as_float, float, unsigned)
GPUBENCH_BIT_CAST(__double_as_longlong, long long, double)
GPUBENCH_BIT_CAST(__longlong_as_double, double, long long)

inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
  return __longlong_as_double(1ULL * high << 32 | unsigned(low));
}

namespace gpubench::cpu {

// A GPU clamps where C++ leaves the result undefined.
template <typename T>
T Saturate(double whole) {
  constexpr bool kSigned = T(-1) < 0;
  constexpr T kMost = ~0ULL >> (64 - 8 * sizeof(T) + kSigned);
  constexpr T kLeast = kSigned ? ~kMost : 0;
  if (whole != whole) return sizeof(T) == 8 ? T(elements::kSignBit) : 0;
  return whole >= double(kMost) ? kMost : whole <= double(kLeast) ? kLeast : T(whole);
}

}  // namespace gpubench::cpu

#define GPUBENCH_TO_INTEGER(name, T, From)                                                      \
  inline T name##_rn(From x) { return gpubench::cpu::Saturate<T>(__builtin_rint(double(x))); }  \
  inline T name##_rz(From x) { return gpubench::cpu::Saturate<T>(__builtin_trunc(double(x))); } \
  inline T name##_rd(From x) { return gpubench::cpu::Saturate<T>(__builtin_floor(double(x))); } \
  inline T name##_ru(From x) { return gpubench::cpu::Saturate<T>(__builtin_ceil(double(x))); }
#define GPUBENCH_INTEGER_CONVERSION(name, Float, integer, T) \
  GPUBENCH_TO_INTEGER(__##name##2##integer, T, Float)        \
  inline Float __##integer##2##name##_rn(T x) { return Float(x); }
#define GPUBENCH_INTEGER_CONVERSIONS(name, Float)          \
  GPUBENCH_INTEGER_CONVERSION(name, Float, int, int)       \
  GPUBENCH_INTEGER_CONVERSION(name, Float, uint, unsigned) \
  GPUBENCH_INTEGER_CONVERSION(name, Float, ll, long long)  \
  GPUBENCH_INTEGER_CONVERSION(name, Float, ull, unsigned long long)
GPUBENCH_INTEGER_CONVERSIONS(float, float)
GPUBENCH_INTEGER_CONVERSIONS(double, double)

inline float __double2float_rn(double x) { return static_cast<float>(x); }
