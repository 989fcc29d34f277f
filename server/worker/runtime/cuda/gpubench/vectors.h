// The vector types, aligned as on a GPU.
#pragma once

#define GPUBENCH_VECTORS(name, T)                                               \
  struct name##1 { T x; };                                                      \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  inline name##1 make_##name##1(T x) { return {x}; }                            \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                    \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }            \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

GPUBENCH_VECTORS(char, signed char)
GPUBENCH_VECTORS(uchar, unsigned char)
GPUBENCH_VECTORS(short, short)
GPUBENCH_VECTORS(ushort, unsigned short)
GPUBENCH_VECTORS(int, int)
GPUBENCH_VECTORS(uint, unsigned)
GPUBENCH_VECTORS(long, long)
GPUBENCH_VECTORS(ulong, unsigned long)
GPUBENCH_VECTORS(longlong, long long)
GPUBENCH_VECTORS(ulonglong, unsigned long long)
GPUBENCH_VECTORS(float, float)
GPUBENCH_VECTORS(double, double)
#undef GPUBENCH_VECTORS

struct dim3 {
  unsigned x, y, z;

  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
