// Building with g++.
#pragma once

#include <string>
#include <vector>

#include "server/worker/base/workspace.h"

namespace gpubench::worker {

// Such as "g++ 12.2.0". Throws an Error with kNotFound if there is no g++.
std::string HostCompilerName();

// Why g++ cannot be used, with what to install; empty if it can.
std::string WhyNoHostCompiler();
std::string HostCompilerInstallCommand();

// Those of a spec's options that mean something to g++, in its spelling. Whatever follows
// -Xcompiler is kept, and nvcc's own options are dropped.
std::vector<std::string> HostOptions(const wire::BuildSpec& spec);

// The start of a g++ command that compiles for a private library: defaults, then HostOptions().
std::vector<std::string> HostCompileCommand(const wire::BuildSpec& spec);

// The end of a g++ command that links a private library, with the spec's libraries.
std::vector<std::string> HostLinkFlags(const wire::BuildSpec& spec);

// Builds a plain C++ source with the thunk. `extra_flags`, such as -isystem, -L and -l, come last.
wire::BuildResult BuildHostCxx(const wire::BuildSpec& spec, const BlobReader& blobs,
                               const std::vector<std::string>& extra_flags);

// Adds `more` to the end of `argv`.
inline void Extend(std::vector<std::string>& argv, const std::vector<std::string>& more) {
  argv.insert(argv.end(), more.begin(), more.end());
}

}  // namespace gpubench::worker
