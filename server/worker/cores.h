// Which processor cores the worker's threads are on. No thread stays bound to a core, since that
// would change how many it can use, and the threads that it starts would be bound too.
#pragma once

#include <cstdint>

namespace gpubench::worker {

// Moves the calling thread.
void MoveToCore(std::uint32_t core);

// Moves the process's other threads off the caller's core. The system often wakes a framework's
// threads on one core, where each spins for milliseconds while it waits for the other.
void ClearOwnCore();

// How often a thread of the process has lost its core against its will.
std::int64_t Preemptions();

}  // namespace gpubench::worker
