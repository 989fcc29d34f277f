// Python workers that are forked from a process which has already imported their framework.
//
// That parent has seen no user's code and has not started CUDA. It is sent the path of a temporary
// folder, with a worker's stdin, stdout, stderr and a status pipe. On that pipe come the id of the
// new process group and, in the end, the worker's wait status. A parent whose packages have changed
// closes it instead.
#pragma once

#include <filesystem>

#include "server/pool/launcher.h"

namespace gpubench::pool {

// Forks the workers whose request allows it, and leaves all others to `plain`, which also starts
// the parents. Those last as long as the launcher, and only the few that were used last are kept.
Launcher WithForks(Launcher plain, std::filesystem::path scratch);

}  // namespace gpubench::pool
