// Making, comparing and summing single elements. The cpu device runs these functions in loops and
// the cuda device in kernels, so this file includes nothing and compiles under g++ and NVRTC alike.
#pragma once

#ifdef __CUDACC__
#define GPUBENCH_ELEMENT __host__ __device__ inline
#else
#define GPUBENCH_ELEMENT inline
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
namespace gpubench::elements {

// An element's bits, in the low bytes; also a count or an index.
using Bits = unsigned long long;

// The numbers of wire::Type.
enum class Type : unsigned char {
  kF32,
  kF64,
  kF16,
  kBf16,
  kF8e4m3,
  kF8e5m2,
  kI8,
  kU8,
  kI16,
  kU16,
  kI32,
  kU32,
  kI64,
  kU64,
  kBool,
};

constexpr int kMaxSteps = 64;
constexpr Bits kNoIndex = ~0ULL;

// What a buffer is filled with. Small enough to be a kernel's parameter.
struct Pattern {
  enum class Kind : unsigned char { kByte, kNormal, kRange, kFormula };

  Type type = Type::kU8;
  Kind kind = Kind::kByte;
  // kByte: every byte of every element.
  unsigned char byte = 0;
  // kNormal, kRange: the seed and the buffer's stream, mixed.
  Bits key = 0;
  // kRange.
  double min = 0;
  double max = 0;
  // kFormula: the numbers of wire::Step::Op, and each step's constant.
  int steps = 0;
  unsigned char ops[kMaxSteps] = {};
  double constants[kMaxSteps] = {};
};

// As wire::Comparison.
struct Tolerance {
  Type type = Type::kU8;
  // Compares bits instead, so that a NaN equals itself.
  bool bitwise = false;
  double rtol = 0;
  double atol = 0;
};

// The elements that failed a test.
struct Differences {
  Bits count = 0;
  Bits first = kNoIndex;
};

// As wire::Reduction. `min` and `max` mean nothing while `numbers` is 0.
struct Totals {
  double sum = 0;
  double min = 0;
  double max = 0;
  double sum_of_squares = 0;
  double max_magnitude = 0;
  // Elements that are not NaN.
  Bits numbers = 0;
  Bits finite = 0;
  Bits nans = 0;
  Bits first_nan = kNoIndex;
  Bits poisoned = 0;
};

GPUBENCH_ELEMENT Bits Read(const void* data, Bits index, Type type);
GPUBENCH_ELEMENT void Write(void* data, Bits index, Type type, Bits bits);
GPUBENCH_ELEMENT double Decode(Bits bits, Type type);
GPUBENCH_ELEMENT Bits Encode(double value, Type type);
// The element of `pattern` at `index`.
GPUBENCH_ELEMENT Bits Generate(const Pattern& pattern, Bits index);
GPUBENCH_ELEMENT bool Passes(Bits actual, Bits expected, const Tolerance& tolerance);
GPUBENCH_ELEMENT void Add(Totals& totals, Bits bits, Bits index, Type type, unsigned char poison);
GPUBENCH_ELEMENT void Merge(Totals& totals, const Totals& other);

}  // namespace gpubench::elements
// NOLINTEND(modernize-avoid-c-arrays)
