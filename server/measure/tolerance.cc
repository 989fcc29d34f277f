#include "server/measure/tolerance.h"

#include <cmath>

#include "proto/types.h"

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

// An element that cancels to nearly zero still has the error of a typical one.
double Scale(const wire::Reduction& expected) {
  // Masks such as -1e9 would make the root mean square so large that any ordinary element passes.
  constexpr double kSuspectScale = 1e6;
  if (expected.finite() == 0) return 0;
  const double rms = std::sqrt(expected.sum_of_squares() / static_cast<double>(expected.finite()));
  return rms < kSuspectScale ? rms : 1;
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
