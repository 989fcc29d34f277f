// What a process learns from its surroundings.
#pragma once

#include <string>

namespace gpubench {

// The value of an environment variable; empty if it is not set.
std::string Variable(const char* name);

std::string HostName();

}  // namespace gpubench
