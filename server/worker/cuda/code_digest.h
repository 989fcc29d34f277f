// The `code_digest` of a build for a GPU. An edit to a kernel that the build's entries cannot
// launch leaves it as it is. Where in doubt, code is included.
#pragma once

#include <string>

#include "server/worker/cuda/compilers.h"

namespace gpubench::worker::cuda {

// For an artifact that is a whole cubin. `ptx` is what that was made from, and may be empty.
std::string DigestOfKernels(const wire::Artifact& artifact, const std::string& ptx);

// For an artifact that is this library.
std::string DigestOfLaunchers(const wire::Artifact& artifact, const BuiltLibrary& library);

}  // namespace gpubench::worker::cuda
