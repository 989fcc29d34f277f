// An array on a device, and all that is done to find out whether code has treated it rightly.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "server/worker/device.h"

namespace gpubench::worker {

// A wire::Buffer between its guard bands. Whatever allocates throws KIND_UNLAUNCHABLE when memory
// runs out.
class Buffer {
 public:
  enum class Kind : std::uint8_t {
    kGuarded,
    // For a sanitizer to watch, or for a leaf: it has no guard bands, is never poisoned, and
    // reports nothing.
    kBare,
  };

  // Holds no defined values until Reset().
  Buffer(Device& device, wire::Buffer spec, const BlobReader& blobs, Kind kind = Kind::kGuarded);

  const wire::Buffer& spec() const { return spec_; }
  Address address() const { return memory_->address() + guard_bytes(); }
  // Of each band.
  std::uint64_t guard_bytes() const { return kind_ == Kind::kBare ? 0 : 16 << 10; }

  // Makes the guard bands whole, and writes the values of `seed` or, with no `init`, the poison.
  void Reset(std::uint64_t seed, std::uint8_t poison);
  // Writes again what Reset() last wrote between the guard bands.
  void Restore();
  // Reports on the guard bands, and on an input's or an output's values. Then repairs any damage.
  void Inspect(wire::BufferReport& report);
  wire::Reduction Reduce();
  void Keep();
  // Where Keep() puts its copy.
  Address KeptAddress();
  // Compares with the values at the last Keep().
  std::optional<wire::Mismatch> Compare(const wire::Comparison& comparison);

 private:
  std::unique_ptr<Memory> Allocate(std::uint64_t bytes);
  void FillGuards();
  std::optional<wire::Mismatch> FindOutOfBounds();
  std::optional<wire::Mismatch> FindChanged();
  elements::Bits Element(Address array, std::uint64_t index);
  wire::Mismatch Describe(const elements::Differences& differences, elements::Bits expected);

  Device* device_;
  wire::Buffer spec_;
  Kind kind_;
  std::unique_ptr<Memory> memory_;
  // The first values, where they come from a file or are restored too often to be generated.
  std::unique_ptr<Memory> original_;
  std::unique_ptr<Memory> kept_;
  elements::Pattern pattern_;
  elements::Pattern guard_;
  std::uint8_t poison_ = 0;
};

}  // namespace gpubench::worker
