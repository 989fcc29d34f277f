// The parent of a worker that has no sandbox. Without it, a process that users' code has moved to a
// group of its own would outlive the worker, and keep the device from later cases.
#pragma once

namespace gpubench::worker {

// Returns only in a new process, which is to be the worker. This one adopts the worker's orphans.
// When the worker ends or stdin closes, it kills them all and ends as the worker did. There must be
// no other thread yet.
void ForkUnderSupervisor();

}  // namespace gpubench::worker
