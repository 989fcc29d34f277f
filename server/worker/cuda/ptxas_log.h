// What `ptxas -v` says of each kernel.
#pragma once

#include <map>
#include <string>

#include "gpubench/worker/build.pb.h"

namespace gpubench::worker::cuda {

// Moves the statistics out of a compiler's log, which keeps its diagnostics. By mangled name.
std::map<std::string, wire::Resources> TakeResources(std::string& log);

}  // namespace gpubench::worker::cuda
