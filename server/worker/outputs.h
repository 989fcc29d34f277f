// Comparing the outputs of a program's last run with kept copies, and keeping them.
#pragma once

#include <span>

#include "server/worker/buffer.h"
#include "server/worker/kept.h"
#include "server/worker/python/function.h"

namespace gpubench::worker {

// What a run has left. All that it refers to must outlive it.
struct Outputs {
  Device& device;
  // All of the load's.
  std::span<Buffer> buffers;
  // Null unless the program is Python.
  python::Function* function;
  Kept& kept;

  enum class Detail : std::uint8_t { kMismatches, kReductions };

  // `reply` has a report for each of the program's buffers. Completes those, adds one for each
  // leaf, and has a Python `check` judge them.
  void Examine(const wire::CheckRequest& request, Detail detail, wire::CheckReply& reply) const;

  // The copy that a buffer is compared with. Throws Error if there is none.
  Array ExpectedOf(const Buffer& buffer, const wire::CheckRequest& request) const;
};

}  // namespace gpubench::worker
