// A worker that the daemon does not start: a process of the caller's own, which waits at a socket.
#pragma once

#include <filesystem>
#include <memory>

#include "server/pool/launcher.h"

namespace gpubench::pool {

// It cannot be paused or killed, and prints to its own terminal. Ending it hangs up. Throws Error
// unless a process of the daemon's user listens there.
std::unique_ptr<Process> Attach(const std::filesystem::path& socket);

}  // namespace gpubench::pool
