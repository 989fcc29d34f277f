// The bits of floating-point numbers. Like its siblings it needs no standard header, so that it
// compiles under g++ and NVRTC alike.
#pragma once

// GPUBENCH_CPU marks g++ standing in for nvcc.
#if defined(__CUDACC__) && !defined(GPUBENCH_CPU)
#define GPUBENCH_ELEMENT __host__ __device__ inline
#define GPUBENCH_LIBC(name) ::name
#else
#define GPUBENCH_ELEMENT inline
#define GPUBENCH_LIBC(name) __builtin_##name
#endif

namespace gpubench::elements {

// An element's bits, in the low bytes; also a count or an index.
using Bits = unsigned long long;

template <typename To, typename From>
GPUBENCH_ELEMENT To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  GPUBENCH_LIBC(memcpy)(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

constexpr Bits kSignBit = 1ULL << 63;
constexpr Bits kInfinityBits = 0x7ffULL << 52;

GPUBENCH_ELEMENT double Magnitude(double x) { return GPUBENCH_LIBC(fabs)(x); }
GPUBENCH_ELEMENT bool IsNan(double x) { return (BitCast<Bits>(x) & ~kSignBit) > kInfinityBits; }
GPUBENCH_ELEMENT bool IsFinite(double x) { return (BitCast<Bits>(x) & ~kSignBit) < kInfinityBits; }
GPUBENCH_ELEMENT double PowerOfTwo(int n) { return BitCast<double>(Bits(n + 1023) << 52); }

// A product that is never fused with a sum, and so is the same wherever it is inlined.
GPUBENCH_ELEMENT double Times(double a, double b) {
#if defined(__CUDA_ARCH__) && !defined(GPUBENCH_CPU)
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

// Truncates. NaN gives 0, and what is out of range the nearest end.
GPUBENCH_ELEMENT long long Truncate(double x) {
  if (IsNan(x)) return 0;
  if (Magnitude(x) < 0x1p63) return static_cast<long long>(x);
  return static_cast<long long>(x > 0 ? ~kSignBit : kSignBit);
}

// A format narrower than float. One without infinities has a single NaN, and saturates.
template <int kExponent, int kMantissa, bool kInfinities = true>
struct Narrow {
  static constexpr int kBias = (1 << (kExponent - 1)) - 1;
  static constexpr Bits kSign = 1ULL << (kExponent + kMantissa);
  static constexpr Bits kNan = kSign - 1;
  static constexpr Bits kLargest = kInfinities ? kSign - (1ULL << kMantissa) - 1 : kNan - 1;

  // Rounds to nearest, and ties to even.
  GPUBENCH_ELEMENT static Bits Encode(double value, bool saturate = !kInfinities) {
    if (IsNan(value)) return kNan;
    const Bits wide = BitCast<Bits>(value) & ~kSignBit;
    const Bits sign = (BitCast<Bits>(value) & kSignBit) != 0 ? kSign : 0;
    const int exponent = static_cast<int>(wide >> 52) - 1023 + kBias;
    const int dropped = 52 - kMantissa + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return sign;
    const Bits significand = (wide & ((1ULL << 52) - 1)) | (1ULL << 52);
    const Bits odd = (significand >> dropped) & 1;
    // The leading 1 and any carry from rounding both run into the exponent.
    const Bits bits = (Bits(exponent < 1 ? 0 : exponent - 1) << kMantissa) +
                      ((significand + (1ULL << (dropped - 1)) - 1 + odd) >> dropped);
    return sign | (bits <= kLargest ? bits : saturate ? kLargest : kLargest + 1);
  }

  GPUBENCH_ELEMENT static double Decode(Bits bits) {
    const Bits rest = bits & kNan;
    const Bits sign = (bits & kSign) != 0 ? kSignBit : 0;
    Bits wide = (rest << (52 - kMantissa)) + (Bits(1023 - kBias) << 52);
    if (rest > kLargest) {
      wide = kInfinities && rest == kLargest + 1 ? kInfinityBits : kInfinityBits | (1ULL << 51);
    } else if (rest >> kMantissa == 0) {
      wide = BitCast<Bits>(static_cast<int>(rest) * PowerOfTwo(1 - kBias - kMantissa));
    }
    return BitCast<double>(sign | wide);
  }
};

using F16 = Narrow<5, 10>;
using Bf16 = Narrow<8, 7>;
using F8e4m3 = Narrow<4, 3, false>;
using F8e5m2 = Narrow<5, 2>;

}  // namespace gpubench::elements
