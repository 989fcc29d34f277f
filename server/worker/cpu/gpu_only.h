// Tells code that needs a GPU from code that is wrong.
#pragma once

#include <string>
#include <string_view>

#include "gpubench/worker/build.pb.h"

namespace gpubench::worker {

// What the spec asks for that only a GPU has, such as "the library cublas"; empty if nothing.
std::string GpuOnlyInSpec(const wire::BuildSpec& spec);

// Likewise, from the first error in the log of a failed build.
std::string GpuOnlyInLog(std::string_view log);

}  // namespace gpubench::worker
