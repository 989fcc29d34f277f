// Starting a program. posix_spawn() cannot set a folder or close other descriptors before
// glibc 2.34, and RHEL 8 has 2.28.
#pragma once

#include "proto/common/process.h"

namespace gpubench {

// Returns once the program runs. The caller reaps it. Throws an Error with kNotFound if there is no
// such program or folder. Thread-safe.
pid_t Spawn(const Command& command);

// Where Spawn() finds the program of that name. Empty if it does not.
std::filesystem::path FindOnPath(const std::string& name);

}  // namespace gpubench
