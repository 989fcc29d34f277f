#include "server/worker/buffer.h"

#include <fmt/format.h>

#include "proto/common/error.h"
#include "server/common/types.h"
#include "server/worker/base/arguments.h"
#include "server/worker/pattern.h"

namespace gpubench::worker {
namespace {

// As a float of any type, this is finite and not far from 1.
constexpr std::uint8_t kScribbleByte = 0x3d;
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

}  // namespace

Buffer::Buffer(Device& device, wire::Buffer spec, const BlobReader& blobs, Kind kind)
    : device_(&device),
      spec_(std::move(spec)),
      kind_(kind),
      guard_(BytePattern(spec_.type(), GuardByte(spec_))) {
  const std::uint64_t bytes = std::min(spec_.count(), kMaxCount) * SizeOf(spec_.type());
  memory_ = AllocateFor(spec_, bytes + 2 * guard_bytes(), device);
  const wire::Init& init = spec_.init();
  if (init.has_data() || (IsRestored(spec_) && !init.has_zeros() && bytes <= kMaxOriginalBytes)) {
    original_.memory = AllocateFor(spec_, bytes, device);
  }
  if (!init.has_data()) return;
  const std::string_view data = blobs(init.data().digest()).substr(init.data().offset());
  if (data.size() != bytes) {
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("The file that fills {} holds {} bytes, not {}. Make the arg's type "
                              "and shape fit the file.",
                              spec_.name(), data.size(), bytes));
  }
  device_->Upload(original_.memory->address(), std::as_bytes(std::span(data)));
}

void Buffer::Reset(std::uint64_t seed, std::uint8_t poison) {
  poison_ = IsFloat(spec_.type()) ? kNanByte : poison;
  if (!spec_.has_init()) {
    pattern_ = BytePattern(spec_.type(), poison_);
  } else if (!spec_.init().has_data()) {
    Choose(seed);
  }
  FillGuards();
  Restore();
}

void Buffer::Renew(std::uint64_t seed) {
  if (!DependsOnSeed(spec_) || original_.seed == seed) return;
  if (!spare_.memory && BytesOf(spec_) <= kMaxOriginalBytes && spec_.count() > 0)
    spare_ = {.memory = device_->Allocate(BytesOf(spec_))};
  Choose(seed);
  Restore();
}

void Buffer::Choose(std::uint64_t seed) {
  pattern_ = InitPattern(spec_, seed);
  if (original_.seed != seed && spare_.memory) std::swap(original_, spare_);
  if (original_.memory && original_.seed != seed)
    device_->Fill(original_.memory->address(), spec_.count(), pattern_);
  original_.seed = seed;
}

void Buffer::Scribble() {
  device_->Fill(address(), spec_.count(), BytePattern(spec_.type(), kScribbleByte));
}

bool Buffer::IsScribble() {
  return device_->Verify(address(), spec_.count(), BytePattern(spec_.type(), kScribbleByte))
             .count == 0;
}

void Buffer::Restore() {
  if (original_.memory) {
    device_->Copy(address(), original_.memory->address(), BytesOf(spec_));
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
  const auto found = original_.memory ? device_->Compare(address(), original_.memory->address(),
                                                         spec_.count(), same)
                                      : device_->Verify(address(), spec_.count(), pattern_);
  if (found.count == 0) return std::nullopt;
  return array().Describe(
      found, original_.memory ? Array{*device_, spec_, original_.memory->address()}.At(found.first)
                              : elements::Generate(pattern_, found.first));
}

bool Buffer::IsPoison(elements::Bits bits) const {
  return !spec_.has_init() && bits == elements::Repeat(poison_, ElementType(spec_.type()));
}

}  // namespace gpubench::worker
