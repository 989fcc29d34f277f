#include "server/worker/array.h"

#include <fmt/format.h>

#include "server/common/types.h"
#include "server/worker/base/arguments.h"

namespace gpubench::worker {
namespace {

std::string Text(elements::Bits bits, wire::Type type) {
  const double value = elements::Decode(bits, ElementType(type));
  if (elements::IsNan(value)) return "nan";
  if (type == wire::TYPE_F64) return fmt::to_string(value);
  if (IsFloat(type)) return fmt::to_string(static_cast<float>(value));
  if (type == wire::TYPE_U64) return fmt::to_string(bits);
  return fmt::to_string(type == wire::TYPE_I64 ? static_cast<std::int64_t>(bits)
                                               : static_cast<std::int64_t>(value));
}

// The sum of the elements that have been written, and its type.
std::pair<elements::Bits, wire::Type> SumOf(const Array& array,
                                            const wire::Comparison& comparison) {
  const wire::Type type = array.spec.type();
  const elements::Totals totals = array.device.Reduce(array.address, array.spec.count(),
                                                      ElementType(type), comparison.poison());
  if (IsFloat(type))
    return {elements::Encode(totals.written_sum, elements::Type::kF64), wire::TYPE_F64};
  return {totals.written_integers, type == wire::TYPE_U64 ? type : wire::TYPE_I64};
}

}  // namespace

std::string Array::SumText(const wire::Comparison& comparison) const {
  const auto [sum, type] = SumOf(*this, comparison);
  return Text(sum, type);
}

elements::Bits Array::At(std::uint64_t index) const {
  const std::uint32_t size = SizeOf(spec.type());
  elements::Bits bits = 0;
  device.Download(std::as_writable_bytes(std::span(&bits, 1)).first(size), address + index * size);
  return bits;
}

void Array::Assign(const Array& from) const {
  device.Convert(address, ElementType(spec.type()), from.address, ElementType(from.spec.type()),
                 spec.count());
}

wire::Reduction Array::Reduce(std::uint8_t poison) const {
  const elements::Totals totals =
      device.Reduce(address, spec.count(), ElementType(spec.type()), poison);
  wire::Reduction reduction;
  reduction.set_sum(totals.sum);
  reduction.set_written_sum(totals.written_sum);
  reduction.set_min(totals.numbers == 0 ? 0 : totals.min);
  reduction.set_max(totals.numbers == 0 ? 0 : totals.max);
  reduction.set_sum_of_squares(totals.sum_of_squares);
  reduction.set_max_magnitude(totals.max_magnitude);
  reduction.set_finite(totals.finite);
  reduction.set_nans(totals.nans);
  reduction.set_first_nan(totals.nans == 0 ? 0 : totals.first_nan);
  reduction.set_poisoned(totals.poisoned);
  reduction.set_ordinary(totals.ordinary);
  reduction.set_ordinary_squares(totals.ordinary_squares);
  reduction.set_least_large(totals.least_large);
  return reduction;
}

elements::Differences Array::Compare(Address expected, const wire::Comparison& comparison) const {
  if (comparison.by_sum()) {
    const auto [actual, type] = SumOf(*this, comparison);
    elements::Differences found;
    elements::Compare(
        found, actual, SumOf({device, spec, expected}, comparison).first, 0,
        {.type = ElementType(type), .rtol = comparison.rtol(), .atol = comparison.atol()});
    return found;
  }
  return device.Compare(
      address, expected, spec.count(),
      {.type = ElementType(spec.type()), .rtol = comparison.rtol(), .atol = comparison.atol()});
}

wire::Mismatch Array::Describe(const elements::Differences& differences,
                               elements::Bits expected) const {
  wire::Mismatch mismatch;
  mismatch.set_count(differences.count);
  mismatch.set_index(static_cast<std::int64_t>(differences.first));
  mismatch.set_actual(Text(At(differences.first), spec.type()));
  mismatch.set_expected(Text(expected, spec.type()));
  return mismatch;
}

std::unique_ptr<Memory> AllocateFor(const wire::Buffer& user, std::uint64_t bytes, Device& device) {
  if (auto memory = device.Allocate(std::max<std::uint64_t>(bytes, 1))) return memory;
  throw Failure(wire::Failure::KIND_UNLAUNCHABLE,
                fmt::format("The device has no room for another {} bytes for {}. Choose a smaller "
                            "shape.",
                            bytes, user.name()));
}

}  // namespace gpubench::worker
