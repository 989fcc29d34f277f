#include "server/worker/buffer.h"

#include <fmt/format.h>

#include "proto/common/error.h"
#include "server/common/types.h"
#include "server/worker/base/arguments.h"
#include "server/worker/pattern.h"

namespace gpubench::worker {
namespace {

constexpr std::uint8_t kNanByte = 0xff;
// Beyond this, memory is scarcer than the time to generate the values again.
constexpr std::uint64_t kMaxOriginalBytes = 64 << 20;
constexpr std::uint64_t kMaxCount = 1ULL << 56;

// Reading past a float input gives NaN, which shows in the result. Other buffers differ from their
// neighbours, so that a copy that overruns both of its arrays changes a guard band.
std::uint8_t GuardByte(const wire::Buffer& spec) {
  static std::uint8_t turn = 0;
  if (spec.role() == wire::Buffer::ROLE_IN && IsFloat(spec.type())) return kNanByte;
  return 0xb0 + turn++ % 32;
}

std::string Text(elements::Bits bits, wire::Type type) {
  const double value = elements::Decode(bits, ElementType(type));
  if (elements::IsNan(value)) return "nan";
  if (type == wire::TYPE_F64) return fmt::to_string(value);
  if (IsFloat(type)) return fmt::to_string(static_cast<float>(value));
  if (type == wire::TYPE_U64) return fmt::to_string(bits);
  return fmt::to_string(type == wire::TYPE_I64 ? static_cast<std::int64_t>(bits)
                                               : static_cast<std::int64_t>(value));
}

}  // namespace

Buffer::Buffer(Device& device, wire::Buffer spec, const BlobReader& blobs, Kind kind)
    : device_(&device),
      spec_(std::move(spec)),
      kind_(kind),
      guard_(BytePattern(spec_.type(), GuardByte(spec_))) {
  const std::uint64_t bytes = std::min(spec_.count(), kMaxCount) * SizeOf(spec_.type());
  memory_ = Allocate(bytes + 2 * guard_bytes());
  const wire::Init& init = spec_.init();
  if (init.has_data() || (IsRestored(spec_) && !init.has_zeros() && bytes <= kMaxOriginalBytes)) {
    original_ = Allocate(bytes);
  }
  if (!init.has_data()) return;
  const std::string_view data = blobs(init.data().digest()).substr(init.data().offset());
  if (data.size() != bytes) {
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("The file that fills {} holds {} bytes, not {}. Make the arg's type "
                              "and shape fit the file.",
                              spec_.name(), data.size(), bytes));
  }
  device_->Upload(original_->address(), std::as_bytes(std::span(data)));
}

std::unique_ptr<Memory> Buffer::Allocate(std::uint64_t bytes) {
  if (auto memory = device_->Allocate(std::max<std::uint64_t>(bytes, 1))) return memory;
  throw Failure(wire::Failure::KIND_UNLAUNCHABLE,
                fmt::format("The device has no room for another {} bytes for {}. Choose a smaller "
                            "shape.",
                            bytes, spec_.name()));
}

void Buffer::Reset(std::uint64_t seed, std::uint8_t poison) {
  poison_ = IsFloat(spec_.type()) ? kNanByte : poison;
  pattern_ = spec_.has_init() ? InitPattern(spec_, seed) : BytePattern(spec_.type(), poison_);
  if (original_ && !spec_.init().has_data()) {
    device_->Fill(original_->address(), spec_.count(), pattern_);
  }
  FillGuards();
  Restore();
}

void Buffer::Restore() {
  if (original_) {
    device_->Copy(address(), original_->address(), BytesOf(spec_));
  } else if (spec_.has_init() || kind_ == Kind::kGuarded) {
    device_->Fill(address(), spec_.count(), pattern_);
  }
}

void Buffer::FillGuards() {
  for (const Address band : {memory_->address(), address() + BytesOf(spec_)}) {
    device_->Fill(band, guard_bytes() / SizeOf(spec_.type()), guard_);
  }
}

void Buffer::Inspect(wire::BufferReport& report) {
  if (kind_ == Kind::kBare) return;
  if (const auto found = FindOutOfBounds()) {
    *report.mutable_out_of_bounds() = *found;
    FillGuards();
  }
  if (const auto found = FindChanged()) {
    *report.mutable_changed() = *found;
    Restore();
  }
  if (IsOutput(spec_)) *report.mutable_reduction() = Reduce();
}

std::optional<wire::Mismatch> Buffer::FindOutOfBounds() {
  const std::uint64_t count = guard_bytes() / SizeOf(spec_.type());
  const auto before = device_->Verify(memory_->address(), count, guard_);
  const auto after = device_->Verify(address() + BytesOf(spec_), count, guard_);
  if (before.count + after.count == 0) return std::nullopt;
  wire::Mismatch mismatch;
  mismatch.set_count(before.count + after.count);
  mismatch.set_index(static_cast<std::int64_t>(before.count != 0 ? before.first - count
                                                                 : spec_.count() + after.first));
  return mismatch;
}

std::optional<wire::Mismatch> Buffer::FindChanged() {
  if (spec_.role() != wire::Buffer::ROLE_IN) return std::nullopt;
  const elements::Tolerance same{.type = ElementType(spec_.type()), .bitwise = true};
  const auto found = original_
                         ? device_->Compare(address(), original_->address(), spec_.count(), same)
                         : device_->Verify(address(), spec_.count(), pattern_);
  if (found.count == 0) return std::nullopt;
  return Describe(found, original_ ? Element(original_->address(), found.first)
                                   : elements::Generate(pattern_, found.first));
}

wire::Reduction Buffer::Reduce() {
  const elements::Totals totals =
      device_->Reduce(address(), spec_.count(), ElementType(spec_.type()), poison_);
  wire::Reduction reduction;
  reduction.set_sum(totals.sum);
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

void Buffer::Keep() { device_->Copy(KeptAddress(), address(), BytesOf(spec_)); }

Address Buffer::KeptAddress() {
  if (!kept_) kept_ = Allocate(BytesOf(spec_));
  return kept_->address();
}

std::optional<wire::Mismatch> Buffer::Compare(const wire::Comparison& comparison) {
  if (!kept_) throw Invalid("No copy of {} was kept to compare it with.", spec_.name());
  const auto found = device_->Compare(
      address(), kept_->address(), spec_.count(),
      {.type = ElementType(spec_.type()), .rtol = comparison.rtol(), .atol = comparison.atol()});
  if (found.count == 0) return std::nullopt;
  return Describe(found, Element(kept_->address(), found.first));
}

elements::Bits Buffer::Element(Address array, std::uint64_t index) {
  const std::uint32_t size = SizeOf(spec_.type());
  elements::Bits bits = 0;
  device_->Download(std::as_writable_bytes(std::span(&bits, 1)).first(size), array + index * size);
  return bits;
}

wire::Mismatch Buffer::Describe(const elements::Differences& differences, elements::Bits expected) {
  const elements::Bits actual = Element(address(), differences.first);
  wire::Mismatch mismatch;
  mismatch.set_count(differences.count);
  mismatch.set_index(static_cast<std::int64_t>(differences.first));
  mismatch.set_actual(Text(actual, spec_.type()));
  mismatch.set_expected(Text(expected, spec_.type()));
  mismatch.set_poisoned(!spec_.has_init() && kind_ == Kind::kGuarded &&
                        actual == elements::Repeat(poison_, ElementType(spec_.type())));
  return mismatch;
}

}  // namespace gpubench::worker
