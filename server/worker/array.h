// Reading and converting the elements that lie somewhere on a device.
#pragma once

#include <cstdint>

#include "server/worker/device.h"

namespace gpubench::worker {

// Owns nothing: the device, the spec and the elements must outlive it.
struct Array {
  Device& device;
  const wire::Buffer& spec;
  Address address;

  elements::Bits At(std::uint64_t index) const;
  // `from` has as many elements, of any type.
  void Assign(const Array& from) const;
  // `poison` is the byte that it was poisoned with.
  wire::Reduction Reduce(std::uint8_t poison) const;
  // `expected` holds as many elements of the same type. Sums count as one element.
  elements::Differences Compare(Address expected, const wire::Comparison& comparison) const;
  std::string SumText(const wire::Comparison& comparison) const;
  // `expected` is what the first of the differences should have been.
  wire::Mismatch Describe(const elements::Differences& differences, elements::Bits expected) const;
};

// Never null. Throws KIND_UNLAUNCHABLE, with the name of `user`, when memory runs out.
std::unique_ptr<Memory> AllocateFor(const wire::Buffer& user, std::uint64_t bytes, Device& device);

}  // namespace gpubench::worker
