// Random numbers that depend only on a key and an index. They use nothing but correctly rounded
// operations, so every device gets the same bits.
#pragma once

#include "floats.h"

namespace gpubench::elements {

// The output function of SplitMix64.
GPUBENCH_ELEMENT Bits Mix(Bits x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

GPUBENCH_ELEMENT Bits Random(Bits key, Bits index) {
  return Mix(key + (index + 1) * 0x9e3779b97f4a7c15ULL);
}

// In [0, 1).
GPUBENCH_ELEMENT double Uniform(Bits random) {
  return Times(static_cast<double>(static_cast<long long>(random >> 11)), 0x1p-53);
}

// The natural logarithm of a positive number, to about ten digits, by the series of atanh.
GPUBENCH_ELEMENT double Logarithm(double x) {
  const int exponent = static_cast<int>(BitCast<Bits>(Times(x, 1.4142135623730951)) >> 52) - 1023;
  const double near_one = Times(x, PowerOfTwo(-exponent));
  const double s = (near_one - 1) / (near_one + 1);
  const double square = Times(s, s);
  double sum = 2.0 / 9 + Times(square, 2.0 / 11);
  sum = 2.0 / 7 + Times(square, sum);
  sum = 2.0 / 5 + Times(square, sum);
  sum = 2.0 / 3 + Times(square, sum);
  return Times(s, 2 + Times(square, sum)) + Times(exponent, 0.6931471805599453);
}

// For |x| up to a quarter turn, to about seven digits.
GPUBENCH_ELEMENT double Sine(double x) {
  const double square = Times(x, x);
  double sum = 1.0 / 362880 - Times(square, 1.0 / 39916800);
  sum = 1.0 / 5040 - Times(square, sum);
  sum = 1.0 / 120 - Times(square, sum);
  sum = 1.0 / 6 - Times(square, sum);
  return Times(x, 1 - Times(square, sum));
}

// Mean 0 and deviation 1, by the Box-Muller transform.
GPUBENCH_ELEMENT double Normal(Bits random) {
  const double radius = GPUBENCH_LIBC(sqrt)(Times(-2, Logarithm(1 - Uniform(random))));
  return Times(radius, Sine(Times(Uniform(Mix(random)) - 0.5, 3.141592653589793)));
}

// An element of rows of `length` positive numbers that sum to 1. Each row cuts [0, 1] into pieces,
// near evenly spaced points, and an element is its piece's area under a line whose mean height is
// 1. No element is negligible, and the line's slope makes each row's statistics its own.
GPUBENCH_ELEMENT double Probability(Bits key, Bits index, Bits length) {
  constexpr double kMostSlack = 0.98;
  const Bits row = index / length;
  const Bits column = index - row * length;
  const double shift_left = column == 0 ? 0 : Uniform(Random(key, index)) - 0.5;
  const double shift_right = column + 1 == length ? 0 : Uniform(Random(key, index + 1)) - 0.5;
  const auto pieces = static_cast<double>(length);
  const double left = (static_cast<double>(column) + Times(kMostSlack, shift_left)) / pieces;
  const double right = (static_cast<double>(column + 1) + Times(kMostSlack, shift_right)) / pieces;
  const double slope = Times(2 * kMostSlack, Uniform(Random(Mix(key), row)) - 0.5);
  return Times(right - left, 1 + Times(slope, 1 - left - right));
}

}  // namespace gpubench::elements
