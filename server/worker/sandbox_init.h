// The first process of a sandbox, as server/common/sandbox_init.h describes it. The code that it
// guards can neither signal nor trace the first process of its own namespace, so limits hold
// without cgroups.
#pragma once

#include <cstdint>
#include <filesystem>

namespace gpubench::worker {

struct Caps {
  // Of all processes together.
  std::uint64_t memory_bytes = 0;
  // Threads count too.
  std::uint64_t processes = 0;
  // Of any one file, and of `folder`.
  std::uint64_t disk_bytes = 0;
  std::filesystem::path folder;
};

// Returns only in a new process, which is to be the worker. There must be no other thread yet.
void ForkUnderSandboxInit(const Caps& caps);

}  // namespace gpubench::worker
