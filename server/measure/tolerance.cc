#include "server/measure/tolerance.h"

#include <cmath>

#include "server/common/types.h"

namespace gpubench::measure {
namespace {

// For the wide types, room for a long sum in another order. For the narrow ones, whose arithmetic
// is done in f32, room for a few roundings of the result.
double DefaultRtol(wire::Type type) {
  switch (type) {
    case wire::TYPE_F64:
      return 1e-10;
    case wire::TYPE_F32:
      return 1e-4;
    case wire::TYPE_F16:
      return 0x1p-8;
    case wire::TYPE_BF16:
      return 0x1p-6;
    case wire::TYPE_F8E4M3:
      return 0x1p-3;
    case wire::TYPE_F8E5M2:
      return 0x1p-2;
    default:
      return 0;
  }
}

double RootMeanSquare(double sum_of_squares, std::uint64_t count) {
  return count == 0 ? 0 : std::sqrt(sum_of_squares / static_cast<double>(count));
}

// An element that cancels to nearly zero still has the error of a typical one. A mask such as -1e9
// is not typical, and would let any other element pass. Unlike values that are simply large, masks
// stand far above the rest.
double Scale(const wire::Reduction& expected) {
  constexpr double kGap = 16;
  const double ordinary = RootMeanSquare(expected.ordinary_squares(), expected.ordinary());
  // Among values that are simply large, one may be small by chance.
  const bool two_kinds =
      expected.ordinary() > 1 || expected.least_large() == expected.max_magnitude();
  if (two_kinds && expected.least_large() > kGap * ordinary) return ordinary;
  return RootMeanSquare(expected.sum_of_squares(), expected.finite());
}

}  // namespace

wire::Comparison Resolve(const Tolerance& tolerance, wire::Type type,
                         const wire::Reduction& expected) {
  wire::Comparison comparison;
  comparison.set_rtol(tolerance.rtol.value_or(DefaultRtol(type)));
  comparison.set_atol(
      tolerance.atol.value_or(IsFloat(type) ? comparison.rtol() * Scale(expected) : 0));
  return comparison;
}

bool ZerosWouldPass(const wire::Comparison& comparison, const wire::Reduction& expected) {
  const double largest = expected.max_magnitude();
  return largest > 0 && largest <= comparison.atol() + comparison.rtol() * largest;
}

}  // namespace gpubench::measure
