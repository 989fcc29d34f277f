// An array on a device, and all that is done to find out whether code has treated it rightly.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "server/worker/array.h"

namespace gpubench::worker {

// A wire::Buffer between its guard bands. Whatever allocates throws KIND_UNLAUNCHABLE when memory
// runs out.
class Buffer {
 public:
  enum class Kind : std::uint8_t {
    kGuarded,
    // For a sanitizer to watch: it has no guard bands, is never poisoned, and reports nothing.
    kBare,
  };

  // Holds no defined values until Reset().
  Buffer(Device& device, wire::Buffer spec, const BlobReader& blobs, Kind kind = Kind::kGuarded);

  const wire::Buffer& spec() const { return spec_; }
  Kind kind() const { return kind_; }
  Address address() const { return memory_->address() + guard_bytes(); }
  Array array() const { return {*device_, spec_, address()}; }
  // Of each band.
  std::uint64_t guard_bytes() const { return kind_ == Kind::kBare ? 0 : 16 << 10; }

  // Makes the guard bands whole, and writes the values of `seed` or, with no `init`, the poison.
  void Reset(std::uint64_t seed, std::uint8_t poison);
  // Writes the values of `seed`, if they are other ones than it has.
  void Renew(std::uint64_t seed);
  // Writes again what those two last wrote between the guard bands.
  void Restore();
  // Overwrites it with values that look like an answer, and so not like the poison.
  void Scribble();
  // Whether nothing has been written since Scribble().
  bool IsScribble();
  // Reports on the guard bands, and on an input's values. Then repairs any damage.
  void Inspect(wire::BufferReport& report);
  wire::Reduction Reduce() const { return array().Reduce(poison_); }
  bool IsPoison(elements::Bits bits) const;

 private:
  // The values of one seed. Without memory, they are generated whenever they are needed.
  struct Values {
    std::optional<std::uint64_t> seed;
    std::unique_ptr<Memory> memory;
  };

  void Choose(std::uint64_t seed);
  void FillGuards();
  std::optional<wire::Mismatch> FindOutOfBounds();
  std::optional<wire::Mismatch> FindChanged();

  Device* device_;
  wire::Buffer spec_;
  Kind kind_;
  std::unique_ptr<Memory> memory_;
  // The first values. They have memory if they come from a file, or are written often.
  Values original_;
  // Those of the seed before, since renewals go back and forth between two.
  Values spare_;
  elements::Pattern pattern_;
  elements::Pattern guard_;
  std::uint8_t poison_ = 0;
};

}  // namespace gpubench::worker
