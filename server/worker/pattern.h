// From a buffer's `init` to what a device fills it with.
#pragma once

#include <cstdint>

#include "gpubench/worker/program.pb.h"
#include "server/worker/runtime/elements.h"

namespace gpubench::worker {

elements::Pattern BytePattern(wire::Type type, std::uint8_t byte);

// For any `init` but data. Throws Error if a formula is malformed.
elements::Pattern InitPattern(const wire::Buffer& buffer, std::uint64_t seed);

}  // namespace gpubench::worker
