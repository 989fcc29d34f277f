// From a suite's arguments to the bytes that a function takes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "server/worker/device.h"
#include "server/worker/runtime/exports.h"

namespace gpubench::worker {

inline elements::Type ElementType(wire::Type type) { return static_cast<elements::Type>(type); }

// The scalar as it lies in memory: SizeOf(type) bytes.
std::vector<std::byte> ScalarBytes(const wire::Argument::Scalar& scalar);

// Any argument, in the low bytes of a word. A stream gives `stream`.
std::uint64_t ArgumentBits(const wire::Argument& argument, const Bindings& bindings,
                           const void* stream);

// Throws KIND_MISMATCH, saying what to pass instead, unless the call's arguments fit the function.
void CheckArguments(const wire::Call& call, const thunk::Function& function,
                    const Bindings& bindings);

}  // namespace gpubench::worker
