#include "server/measure/tolerance.h"

#include <cmath>

#include "server/common/types.h"

namespace gpubench::measure {
namespace {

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
  // A sum that cancels still has the errors of its terms.
  const double scale = tolerance.by_sum ? std::sqrt(expected.sum_of_squares()) : Scale(expected);
  comparison.set_atol(tolerance.atol.value_or(IsFloat(type) ? comparison.rtol() * scale : 0));
  comparison.set_by_sum(tolerance.by_sum);
  return comparison;
}

bool ZerosWouldPass(const wire::Comparison& comparison, const wire::Reduction& expected) {
  const double largest =
      comparison.by_sum() ? std::abs(expected.written_sum()) : expected.max_magnitude();
  return largest > 0 && largest <= comparison.atol() + comparison.rtol() * largest;
}

}  // namespace gpubench::measure
