// From a suite's arguments to the bytes that a function takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/worker/device.h"

namespace gpubench::worker {

inline elements::Type ElementType(wire::Type type) { return static_cast<elements::Type>(type); }

// The argument as it lies in memory, which fits `layout`. A stream gives `stream`.
std::vector<std::byte> ArgumentBytes(const wire::Argument& argument, const wire::Layout& layout,
                                     const Bindings& bindings, const void* stream);

// The arguments of one call, each at an address that suits any type.
class PackedArguments {
 public:
  PackedArguments(const wire::Call& call, const wire::Artifact& artifact, const Bindings& bindings,
                  const void* stream);
  PackedArguments(PackedArguments&&) = default;
  PackedArguments& operator=(PackedArguments&&) = default;

  void** addresses() const { return const_cast<void**>(addresses_.data()); }

 private:
  struct alignas(128) Chunk {
    std::array<std::byte, 128> bytes;
  };

  std::vector<std::vector<Chunk>> values_;
  std::vector<void*> addresses_;
};

}  // namespace gpubench::worker
