// The caller's own Python and CUDA Toolkit, which the private daemon uses.
#pragma once

#include <filesystem>

#include "client/rpc/connection.h"

namespace gpubench::client {

// Tells a private daemon which interpreter `python3` means here and now. Does nothing for another
// daemon, or if there is none. `folder` is in the caller's working copy.
void AddPython(const Connection& daemon, const std::filesystem::path& folder, v1::RunSpec& spec);

// Likewise, tells it where the caller's environment may have a toolkit.
void AddToolkit(const Connection& daemon, v1::RunSpec& spec);

}  // namespace gpubench::client
