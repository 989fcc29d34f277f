// Makes a user's functions and variables reachable in a shared library, for HostLibrary to load.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/worker/base/entries.h"
#include "server/worker/base/workspace.h"

namespace gpubench::worker {

// Appends the exports of the spec and its siblings to the workspace's source, which then needs
// C++17 or later, and runtime/describe.h before it.
void AppendThunk(const wire::BuildSpec& spec, const BlobReader& blobs, const Workspace& workspace);

// The name of the function that a library exports for the entry.
std::string ExportName(const Named& entry);

// A linker's version script that exports nothing of the spec's siblings.
std::string ExportsOf(const wire::BuildSpec& spec);

// What g++ needs to compile (for nvcc: after -Xcompiler) and to link (after -Xlinker) a library
// that shares nothing with another load of itself, and keeps only what its entries reach.
inline constexpr const char* kPrivateCompileFlags =
    "-fPIC,-fno-gnu-unique,-fvisibility=hidden,-ffunction-sections,-fdata-sections";
inline constexpr const char* kPrivateLinkFlags = "--gc-sections,-Bsymbolic,--no-undefined";

// The artifact of a library that was built with the thunk.
wire::Artifact ThunkArtifact(const wire::BuildSpec& spec, const std::filesystem::path& library);

}  // namespace gpubench::worker
