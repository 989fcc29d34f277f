// The parent of a worker that has no sandbox. Without it, a process that users' code has moved to a
// group of its own would outlive the worker, and keep the device from later cases.
#pragma once

#include "proto/common/file.h"
namespace gpubench::worker {

// Returns only in a new process, which is to be the worker. This one adopts the worker's orphans.
// When the worker ends or stdin closes, it kills them all and ends as the worker did. There must be
// no other thread yet. If there is a `status_pipe`, the worker's wait status is written to it as an
// int.
void ForkUnderSupervisor(Fd status_pipe = {});

}  // namespace gpubench::worker
