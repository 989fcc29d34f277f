// Makes a user's functions and variables reachable in a shared library, for HostLibrary to load.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/worker/base/workspace.h"

namespace gpubench::worker {

// #include lines for those of the half, bfloat16 and fp8 types that the spec's entries name.
std::string TypeIncludes(const wire::BuildSpec& spec);

// Appends the exports to the workspace's source, which then needs C++17 or later. Returns the flags
// that g++ and nvcc both need for it: the workspace's own, and one that puts a `main` aside.
std::vector<std::string> AppendThunk(const wire::BuildSpec& spec, const Workspace& workspace);

// What g++ needs to compile (for nvcc: after -Xcompiler) and to link (after -Xlinker) a library
// that shares nothing with another load of itself, and keeps only what its entries reach.
inline constexpr const char* kPrivateCompileFlags =
    "-fPIC,-fno-gnu-unique,-fvisibility=hidden,-ffunction-sections,-fdata-sections";
inline constexpr const char* kPrivateLinkFlags = "--gc-sections,-Bsymbolic,--no-undefined";

// The artifact of a library that was built with the thunk.
wire::Artifact ThunkArtifact(const wire::BuildSpec& spec, const std::filesystem::path& library);

}  // namespace gpubench::worker
