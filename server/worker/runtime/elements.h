// Making, comparing and summing single elements. The cpu device runs these functions in loops and
// the cuda device in kernels, so it includes only its siblings, and compiles under g++ and NVRTC.
#pragma once

#include "floats.h"
#include "formula.h"
#include "random.h"

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no <array>.
namespace gpubench::elements {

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

constexpr Bits kNoIndex = ~0ULL;
// Code masks an element with -1e4, -1e9 or its type's lowest value.
constexpr double kLeastMask = 8192;

// What a buffer is filled with. Small enough to be a kernel's parameter.
struct Pattern {
  enum class Kind : unsigned char {
    kByte,
    kNormal,
    kRange,
    kFormula,
    kProbabilities,
    kLogProbabilities,
  };

  Type type = Type::kU8;
  Kind kind = Kind::kByte;
  // kByte: every byte of every element.
  unsigned char byte = 0;
  // The seed and the buffer's stream, mixed.
  Bits key = 0;
  // kRange.
  double min = 0;
  double max = 0;
  // kProbabilities, kLogProbabilities: at least 1.
  Bits row_length = 1;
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
  // Of a comparison: the largest error among the elements that passed, as a share of its tolerance.
  double worst = 0;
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
  Bits ordinary = 0;
  double ordinary_squares = 0;
  double least_large = 0;
  double written_sum = 0;
  // The same of integers, exactly, modulo 2^64.
  Bits written_integers = 0;
};

GPUBENCH_ELEMENT bool IsFloat(Type type) { return type <= Type::kF8e5m2; }

// Bytes in one element.
GPUBENCH_ELEMENT int SizeOf(Type type) {
  if (type == Type::kF32 || type == Type::kI32 || type == Type::kU32) return 4;
  if (type == Type::kF64 || type == Type::kI64 || type == Type::kU64) return 8;
  if (type == Type::kF16 || type == Type::kBf16) return 2;
  return type == Type::kI16 || type == Type::kU16 ? 2 : 1;
}

// An element with all its bits set.
GPUBENCH_ELEMENT Bits Ones(Type type) { return ~0ULL >> (64 - 8 * SizeOf(type)); }

// An element all of whose bytes are `byte`.
GPUBENCH_ELEMENT Bits Repeat(unsigned char byte, Type type) {
  return (byte * 0x0101010101010101ULL) & Ones(type);
}

GPUBENCH_ELEMENT Bits Read(const void* data, Bits index, Type type) {
  switch (SizeOf(type)) {
    case 1:
      return static_cast<const unsigned char*>(data)[index];
    case 2:
      return static_cast<const unsigned short*>(data)[index];
    case 4:
      return static_cast<const unsigned*>(data)[index];
    default:
      return static_cast<const Bits*>(data)[index];
  }
}

GPUBENCH_ELEMENT void Write(void* data, Bits index, Type type, Bits bits) {
  const int size = SizeOf(type);
  if (size == 1) static_cast<unsigned char*>(data)[index] = static_cast<unsigned char>(bits);
  if (size == 2) static_cast<unsigned short*>(data)[index] = static_cast<unsigned short>(bits);
  if (size == 4) static_cast<unsigned*>(data)[index] = static_cast<unsigned>(bits);
  if (size == 8) static_cast<Bits*>(data)[index] = bits;
}

GPUBENCH_ELEMENT double Decode(Bits bits, Type type) {
  switch (type) {
    case Type::kF32:
      return BitCast<float>(static_cast<unsigned>(bits));
    case Type::kF64:
      return BitCast<double>(bits);
    case Type::kF16:
      return F16::Decode(bits);
    case Type::kBf16:
      return Bf16::Decode(bits);
    case Type::kF8e4m3:
      return F8e4m3::Decode(bits);
    case Type::kF8e5m2:
      return F8e5m2::Decode(bits);
    case Type::kI8:
      return static_cast<signed char>(bits);
    case Type::kI16:
      return static_cast<short>(bits);
    case Type::kI32:
      return static_cast<int>(bits);
    case Type::kI64:
      return static_cast<double>(static_cast<long long>(bits));
    default:
      return static_cast<double>(bits);
  }
}

// Floats round to nearest even. Integers truncate, and then wrap as in C.
GPUBENCH_ELEMENT Bits Encode(double value, Type type) {
  switch (type) {
    case Type::kF32:
      return BitCast<unsigned>(static_cast<float>(value));
    case Type::kF64:
      return BitCast<Bits>(value);
    case Type::kF16:
      return F16::Encode(value);
    case Type::kBf16:
      return Bf16::Encode(value);
    case Type::kF8e4m3:
      return F8e4m3::Encode(value);
    case Type::kF8e5m2:
      return F8e5m2::Encode(value);
    case Type::kBool:
      return Truncate(value) != 0;
    default:
      if (type != Type::kU64 || !(value >= 0x1p63)) return Truncate(value) & Ones(type);
      return value < 0x1p64 ? static_cast<Bits>(value) : ~0ULL;
  }
}

// Between two float types, or two integer types.
GPUBENCH_ELEMENT Bits Convert(Bits bits, Type from, Type to) {
  // A double cannot hold every integer of 64 bits.
  if (!IsFloat(from) && SizeOf(from) == 8 && to != Type::kBool) return bits & Ones(to);
  // The poison stays what it is, so that an element that is never written is known as such.
  if (IsFloat(from) && bits == Ones(from)) return Ones(to);
  return Encode(Decode(bits, from), to);
}

GPUBENCH_ELEMENT Bits IntegerInRange(const Pattern& pattern, Bits random) {
  const Type wide = pattern.type == Type::kU64 ? Type::kU64 : Type::kI64;
  const Bits low = Encode(GPUBENCH_LIBC(ceil)(pattern.min), wide);
  const Bits choices = Encode(GPUBENCH_LIBC(floor)(pattern.max), wide) - low + 1;
  return (low + (choices == 0 ? random : random % choices)) & Ones(pattern.type);
}

GPUBENCH_ELEMENT Bits FloatInRange(const Pattern& pattern, Bits random) {
  const double share = Uniform(random);
  if (pattern.min >= pattern.max) return Encode(pattern.min, pattern.type);
  const Bits bits = Encode(Times(pattern.min, 1 - share) + Times(pattern.max, share), pattern.type);
  const double rounded = Decode(bits, pattern.type);
  if (rounded >= pattern.min && rounded < pattern.max) return bits;
  // Rounding has left the range, so the neighbour on the inside serves.
  const bool down = rounded >= pattern.max;
  if (rounded == 0) return down ? (Ones(pattern.type) >> 1) + 2 : 1;
  return down == (rounded > 0) ? bits - 1 : bits + 1;
}

// The element of `pattern` at `index`.
GPUBENCH_ELEMENT Bits Generate(const Pattern& pattern, Bits index) {
  switch (pattern.kind) {
    case Pattern::Kind::kByte:
      return Repeat(pattern.byte, pattern.type);
    case Pattern::Kind::kNormal:
      return Encode(Normal(Random(pattern.key, index)), pattern.type);
    case Pattern::Kind::kRange:
      return IsFloat(pattern.type) ? FloatInRange(pattern, Random(pattern.key, index))
                                   : IntegerInRange(pattern, Random(pattern.key, index));
    case Pattern::Kind::kProbabilities:
      return Encode(Probability(pattern.key, index, pattern.row_length), pattern.type);
    case Pattern::Kind::kLogProbabilities:
      return Encode(Logarithm(Probability(pattern.key, index, pattern.row_length)), pattern.type);
    default:
      return Encode(Evaluate(pattern.ops, pattern.constants, pattern.steps, pattern.key, index),
                    pattern.type);
  }
}

GPUBENCH_ELEMENT void Merge(Differences& all, const Differences& other) {
  all.count += other.count;
  if (other.first < all.first) all.first = other.first;
  if (other.worst > all.worst) all.worst = other.worst;
}

GPUBENCH_ELEMENT void AddFailure(Differences& found, Bits index) { Merge(found, {1, index, 0}); }

GPUBENCH_ELEMENT void Compare(Differences& found, Bits actual, Bits expected, Bits index,
                              const Tolerance& tolerance) {
  if (tolerance.bitwise ||
      (!IsFloat(tolerance.type) && tolerance.rtol == 0 && tolerance.atol == 0)) {
    if (actual != expected) AddFailure(found, index);
    return;
  }
  const double a = Decode(actual, tolerance.type);
  const double e = Decode(expected, tolerance.type);
  const double error = Magnitude(a - e);
  const double allowed = tolerance.atol + Times(tolerance.rtol, Magnitude(e));
  // Nearly all elements end here. An infinity or a NaN does not.
  if (error < Times(found.worst, allowed) || a == e) return;
  if (!IsFinite(a) || !IsFinite(e) || error > allowed) return AddFailure(found, index);
  found.worst = error / allowed;
}

// The lesser of two magnitudes, where 0 stands for none.
GPUBENCH_ELEMENT double Least(double a, double b) { return a == 0 || (b != 0 && b < a) ? b : a; }

// `poison` is the byte that this buffer was poisoned with.
GPUBENCH_ELEMENT void Add(Totals& totals, Bits bits, Bits index, Type type, unsigned char poison) {
  const double value = Decode(bits, type);
  if (bits == Repeat(poison, type)) {
    ++totals.poisoned;
  } else {
    totals.written_sum += value;
    if (!IsFloat(type)) totals.written_integers += Convert(bits, type, Type::kI64);
  }
  if (IsNan(value)) {
    ++totals.nans;
    if (index < totals.first_nan) totals.first_nan = index;
    return;
  }
  if (totals.numbers == 0 || value < totals.min) totals.min = value;
  if (totals.numbers == 0 || value > totals.max) totals.max = value;
  ++totals.numbers;
  totals.sum += value;
  if (!IsFinite(value)) return;
  ++totals.finite;
  totals.sum_of_squares += Times(value, value);
  if (Magnitude(value) > totals.max_magnitude) totals.max_magnitude = Magnitude(value);
  if (Magnitude(value) >= kLeastMask) {
    totals.least_large = Least(totals.least_large, Magnitude(value));
  } else if (value != 0) {
    ++totals.ordinary;
    totals.ordinary_squares += Times(value, value);
  }
}

GPUBENCH_ELEMENT void Merge(Totals& totals, const Totals& other) {
  if (other.numbers != 0) {
    if (totals.numbers == 0 || other.min < totals.min) totals.min = other.min;
    if (totals.numbers == 0 || other.max > totals.max) totals.max = other.max;
  }
  if (other.max_magnitude > totals.max_magnitude) totals.max_magnitude = other.max_magnitude;
  if (other.first_nan < totals.first_nan) totals.first_nan = other.first_nan;
  totals.sum += other.sum;
  totals.written_sum += other.written_sum;
  totals.written_integers += other.written_integers;
  totals.sum_of_squares += other.sum_of_squares;
  totals.numbers += other.numbers;
  totals.finite += other.finite;
  totals.nans += other.nans;
  totals.poisoned += other.poisoned;
  totals.ordinary += other.ordinary;
  totals.ordinary_squares += other.ordinary_squares;
  totals.least_large = Least(totals.least_large, other.least_large);
}

}  // namespace gpubench::elements
// NOLINTEND(modernize-avoid-c-arrays)
