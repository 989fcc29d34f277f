// A 16-bit float and its pair. Included once for each format, with these macros:
//   GPUBENCH_ONE, GPUBENCH_TWO   the types
//   GPUBENCH_FORMAT              one of floats.h
//   GPUBENCH_NAME(before, after) the format's name between two parts of a function's
// Each operation is carried out in double, and rounded once.

#include <type_traits>

#define GPUBENCH_JOIN_(a, b) a##b
#define GPUBENCH_JOIN(a, b) GPUBENCH_JOIN_(a, b)

struct alignas(2) GPUBENCH_JOIN(GPUBENCH_ONE, _raw) {
  unsigned short x;
};

struct alignas(2) GPUBENCH_ONE {
  using Raw = GPUBENCH_JOIN(GPUBENCH_ONE, _raw);

  GPUBENCH_ONE() = default;
  constexpr GPUBENCH_ONE(Raw raw) : __x(raw.x) {}
  template <typename Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  GPUBENCH_ONE(Number value) : __x(GPUBENCH_FORMAT::Encode(static_cast<double>(value))) {}
  template <typename Other, typename = typename Other::Raw>
  explicit GPUBENCH_ONE(Other other) : GPUBENCH_ONE(static_cast<float>(other)) {}

  operator float() const { return static_cast<float>(GPUBENCH_FORMAT::Decode(__x)); }
  operator Raw() const { return {__x}; }

  // For volatile shared memory.
  operator float() const volatile { return static_cast<float>(GPUBENCH_FORMAT::Decode(__x)); }
  operator Raw() const volatile { return {__x}; }
  void operator=(const Raw& raw) volatile { __x = raw.x; }

  unsigned short __x;
};

struct alignas(4) GPUBENCH_TWO {
  GPUBENCH_TWO() = default;
  constexpr GPUBENCH_TWO(GPUBENCH_ONE x, GPUBENCH_ONE y) : x(x), y(y) {}

  GPUBENCH_ONE x, y;
};

// clang-format off
inline GPUBENCH_ONE GPUBENCH_NAME(__float2, )(float a) { return a; }
inline GPUBENCH_ONE GPUBENCH_NAME(__float2, _rn)(float a) { return a; }
inline GPUBENCH_ONE GPUBENCH_NAME(__double2, )(double a) { return a; }
inline float GPUBENCH_NAME(__, 2float)(GPUBENCH_ONE a) { return a; }
inline GPUBENCH_TWO GPUBENCH_NAME(make_, 2)(GPUBENCH_ONE a, GPUBENCH_ONE b) { return {a, b}; }
inline GPUBENCH_TWO GPUBENCH_NAME(__halves2, 2)(GPUBENCH_ONE a, GPUBENCH_ONE b) { return {a, b}; }
inline GPUBENCH_TWO GPUBENCH_NAME(__floats2, 2_rn)(float a, float b) { return {a, b}; }
inline GPUBENCH_TWO GPUBENCH_NAME(__float2, 2_rn)(float a) { return {a, a}; }
inline GPUBENCH_TWO GPUBENCH_NAME(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }
inline float2 GPUBENCH_NAME(__, 22float2)(GPUBENCH_TWO a) { return {a.x, a.y}; }
inline GPUBENCH_ONE GPUBENCH_NAME(__low2, )(GPUBENCH_TWO a) { return a.x; }
inline GPUBENCH_ONE GPUBENCH_NAME(__high2, )(GPUBENCH_TWO a) { return a.y; }
inline GPUBENCH_TWO GPUBENCH_NAME(__low2, 2)(GPUBENCH_TWO a) { return {a.x, a.x}; }
inline GPUBENCH_TWO GPUBENCH_NAME(__high2, 2)(GPUBENCH_TWO a) { return {a.y, a.y}; }
inline GPUBENCH_TWO GPUBENCH_NAME(__lows2, 2)(GPUBENCH_TWO a, GPUBENCH_TWO b) { return {a.x, b.x}; }
inline GPUBENCH_TWO GPUBENCH_NAME(__highs2, 2)(GPUBENCH_TWO a, GPUBENCH_TWO b) { return {a.y, b.y}; }
inline unsigned short GPUBENCH_NAME(__, _as_ushort)(GPUBENCH_ONE a) { return a.__x; }
inline short GPUBENCH_NAME(__, _as_short)(GPUBENCH_ONE a) { return a.__x; }
inline GPUBENCH_ONE GPUBENCH_NAME(__ushort_as_, )(unsigned short a) { return GPUBENCH_ONE::Raw{a}; }
inline GPUBENCH_ONE GPUBENCH_NAME(__short_as_, )(short a) { return GPUBENCH_NAME(__ushort_as_, )(a); }
// clang-format on
inline float __low2float(GPUBENCH_TWO a) { return a.x; }
inline float __high2float(GPUBENCH_TWO a) { return a.y; }
inline GPUBENCH_TWO __lowhigh2highlow(GPUBENCH_TWO a) { return {a.y, a.x}; }

// Steps back from the nearest value where that lies on the wrong side.
inline GPUBENCH_ONE GPUBENCH_NAME(__float2, _rz)(float a) {
  GPUBENCH_ONE nearest = a;
  if (fabsf(nearest) > fabsf(a)) --nearest.__x;
  return nearest;
}
inline GPUBENCH_ONE GPUBENCH_NAME(__float2, _rd)(float a) {
  GPUBENCH_ONE inner = GPUBENCH_NAME(__float2, _rz)(a);
  if (float(inner) > a) ++inner.__x;
  return inner;
}
inline GPUBENCH_ONE GPUBENCH_NAME(__float2, _ru)(float a) {
  GPUBENCH_ONE inner = GPUBENCH_NAME(__float2, _rz)(a);
  if (float(inner) < a) ++inner.__x;
  return inner;
}

#define GPUBENCH_UNARY(one, two, result)        \
  inline GPUBENCH_ONE one(GPUBENCH_ONE value) { \
    const double a = value;                     \
    return result;                              \
  }                                             \
  inline GPUBENCH_TWO two(GPUBENCH_TWO a) { return {one(a.x), one(a.y)}; }
GPUBENCH_UNARY(operator+, operator+, a)
GPUBENCH_UNARY(operator-, operator-, -a)
GPUBENCH_UNARY(__hneg, __hneg2, -a)
GPUBENCH_UNARY(__habs, __habs2, fabs(a))
GPUBENCH_UNARY(hsqrt, h2sqrt, sqrt(a))
GPUBENCH_UNARY(hrsqrt, h2rsqrt, 1 / sqrt(a))
GPUBENCH_UNARY(hrcp, h2rcp, 1 / a)
GPUBENCH_UNARY(hexp, h2exp, exp(a))
GPUBENCH_UNARY(hexp2, h2exp2, exp2(a))
GPUBENCH_UNARY(hexp10, h2exp10, exp10(a))
GPUBENCH_UNARY(hlog, h2log, log(a))
GPUBENCH_UNARY(hlog2, h2log2, log2(a))
GPUBENCH_UNARY(hlog10, h2log10, log10(a))
GPUBENCH_UNARY(hsin, h2sin, sin(a))
GPUBENCH_UNARY(hcos, h2cos, cos(a))
GPUBENCH_UNARY(htanh, h2tanh, tanh(a))
GPUBENCH_UNARY(hfloor, h2floor, floor(a))
GPUBENCH_UNARY(hceil, h2ceil, ceil(a))
GPUBENCH_UNARY(htrunc, h2trunc, trunc(a))
GPUBENCH_UNARY(hrint, h2rint, rint(a))

#define GPUBENCH_BINARY(one, two, result)                          \
  inline GPUBENCH_ONE one(GPUBENCH_ONE left, GPUBENCH_ONE right) { \
    const double a = left, b = right;                              \
    return result;                                                 \
  }                                                                \
  inline GPUBENCH_TWO two(GPUBENCH_TWO a, GPUBENCH_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define GPUBENCH_ARITHMETIC(op, one, two)                                   \
  GPUBENCH_BINARY(one, two, a op b)                                         \
  GPUBENCH_BINARY(operator op, operator op, a op b)                         \
  inline GPUBENCH_ONE& operator op## = (GPUBENCH_ONE & a, GPUBENCH_ONE b) { \
    return a = one(a, b);                                                   \
  }                                                                         \
  inline GPUBENCH_TWO& operator op## = (GPUBENCH_TWO & a, GPUBENCH_TWO b) { return a = two(a, b); }
GPUBENCH_ARITHMETIC(+, __hadd, __hadd2)
GPUBENCH_ARITHMETIC(-, __hsub, __hsub2)
GPUBENCH_ARITHMETIC(*, __hmul, __hmul2)
GPUBENCH_ARITHMETIC(/, __hdiv, __h2div)
GPUBENCH_BINARY(__hadd_rn, __hadd2_rn, a + b)
GPUBENCH_BINARY(__hsub_rn, __hsub2_rn, a - b)
GPUBENCH_BINARY(__hmul_rn, __hmul2_rn, (a * b))
GPUBENCH_BINARY(__hadd_sat, __hadd2_sat, __saturatef(a + b))
GPUBENCH_BINARY(__hmul_sat, __hmul2_sat, __saturatef((a * b)))
GPUBENCH_BINARY(__hmax, __hmax2, a == b && signbit(a) ? b : max(a, b))
GPUBENCH_BINARY(__hmin, __hmin2, a == b && signbit(b) ? b : min(a, b))
GPUBENCH_BINARY(__hmax_nan, __hmax2_nan, a != a || a > b ? a : b)
GPUBENCH_BINARY(__hmin_nan, __hmin2_nan, a != a || a < b ? a : b)

inline GPUBENCH_ONE __hfma(GPUBENCH_ONE a, GPUBENCH_ONE b, GPUBENCH_ONE c) {
  return double(a) * double(b) + double(c);
}
inline GPUBENCH_TWO __hfma2(GPUBENCH_TWO a, GPUBENCH_TWO b, GPUBENCH_TWO c) {
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
inline GPUBENCH_ONE __hfma_relu(GPUBENCH_ONE a, GPUBENCH_ONE b, GPUBENCH_ONE c) {
  return __hmax_nan(__hfma(a, b, c), GPUBENCH_ONE(0));
}
inline GPUBENCH_TWO __hfma2_relu(GPUBENCH_TWO a, GPUBENCH_TWO b, GPUBENCH_TWO c) {
  return {__hfma_relu(a.x, b.x, c.x), __hfma_relu(a.y, b.y, c.y)};
}

#define GPUBENCH_COMPARISON(op, name, result)                                              \
  inline bool operator op(GPUBENCH_ONE a, GPUBENCH_ONE b) { return float(a) op float(b); } \
  inline bool __h##name(GPUBENCH_ONE a, GPUBENCH_ONE b) { return result; }                 \
  inline bool __hb##name##2(GPUBENCH_TWO a, GPUBENCH_TWO b) {                              \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                     \
  }                                                                                        \
  inline GPUBENCH_TWO __h##name##2(GPUBENCH_TWO a, GPUBENCH_TWO b) {                       \
    return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                                     \
  }
GPUBENCH_COMPARISON(==, eq, a == b)
GPUBENCH_COMPARISON(<, lt, a < b)
GPUBENCH_COMPARISON(<=, le, a <= b)
GPUBENCH_COMPARISON(>, gt, a > b)
GPUBENCH_COMPARISON(>=, ge, a >= b)
GPUBENCH_COMPARISON(!=, ne, a<b || a> b)

inline bool __hisnan(GPUBENCH_ONE a) { return isnan(float(a)); }
inline int __hisinf(GPUBENCH_ONE a) { return __builtin_isinf_sign(float(a)); }

GPUBENCH_ATOMIC_SCOPE(atomicAdd, GPUBENCH_ONE, old + value)
GPUBENCH_ATOMIC_SCOPE(atomicAdd, GPUBENCH_TWO, old + value)

#undef GPUBENCH_ONE
#undef GPUBENCH_TWO
#undef GPUBENCH_FORMAT
#undef GPUBENCH_NAME
