#include "server/suite/tensor_map.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "server/common/types.h"

namespace gpubench::suite {
namespace {

std::uint32_t OneOf(const std::optional<Expression>& expression,
                    const std::vector<std::uint64_t>& choices, const Scope& scope) {
  const std::uint64_t bytes = expression ? scope.Count(*expression) : 0;
  if (std::ranges::count(choices, bytes) > 0) return bytes;
  return scope.At(expression->place, [&]() -> std::uint32_t {
    throw Invalid("expected one of {}, in bytes.", fmt::join(choices, ", "));
  });
}

// The rules of cuTensorMapEncodeTiled().
std::string BrokenRule(const wire::Argument::TensorMap& map, std::uint32_t element_bytes) {
  for (const std::uint64_t extent : map.extents()) {
    if (extent == 0 || extent > 1ULL << 32) return fmt::format("an extent of {}", extent);
  }
  for (const std::uint32_t side : map.box()) {
    if (side == 0 || side > 256) return "a side of its `box` outside 1 to 256";
  }
  for (const std::uint64_t stride : map.strides()) {
    if (stride % 16 != 0 || stride >= 1ULL << 40)
      return fmt::format("a stride of {} bytes, which is no multiple of 16 below 2^40", stride);
  }
  const std::uint32_t row = map.box(0) * element_bytes;
  if (row % 16 != 0)
    return fmt::format("rows of {} bytes in its `box`, which is no multiple of 16", row);
  if (map.swizzle() != 0 && row > map.swizzle())
    return fmt::format("rows of {} bytes in its `box`, which is more than its `swizzle`", row);
  return "";
}

}  // namespace

std::string MakeTensorMap(const TensorMapSpec& spec, wire::Type type, std::uint64_t count,
                          const Scope& scope, wire::Argument::TensorMap& map) {
  double stride = 1;
  double last = 0;
  for (std::size_t i = spec.shape.size(); i-- > 0;) {
    if (!spec.strides.empty()) stride = static_cast<double>(scope.Count(spec.strides[i]));
    if (!map.extents().empty()) {
      map.add_strides(AsWhole(stride * SizeOf(type)));
    } else if (stride != 1) {
      throw Invalid("a tensor map's last stride is 1.");
    }
    const std::uint64_t extent = scope.Count(spec.shape[i]);
    map.add_extents(extent);
    map.add_box(std::min<std::uint64_t>(scope.Count(spec.box[i]), UINT16_MAX));
    last += (static_cast<double>(extent) - 1) * stride;
    stride *= static_cast<double>(extent);
  }
  map.set_swizzle(OneOf(spec.swizzle, {0, 32, 64, 128}, scope));
  map.set_l2_promotion(OneOf(spec.l2_promotion, {0, 64, 128, 256}, scope));
  map.set_fills_with_nan(spec.fills_with_nan);
  if (spec.fills_with_nan && (!IsFloat(type) || SizeOf(type) == 1))
    throw Invalid("only floats of 16 bits or more can be filled with NaN.");
  if (const std::string rule = BrokenRule(map, SizeOf(type)); !rule.empty())
    return fmt::format("No tensor map can have {}.", rule);
  if (last >= static_cast<double>(count))
    throw Invalid("the tensor map spans {:.0f} elements, and its buffer has {}.", last + 1, count);
  return "";
}

}  // namespace gpubench::suite
