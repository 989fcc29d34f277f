// Whether there is a g++, and which of a suite's options it gets.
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

// The parts of `text` between any of the separators, without empty ones.
std::vector<std::string> Split(std::string_view text, std::string_view separators);

// Adds `more` to the end of `argv`.
inline void Extend(std::vector<std::string>& argv, const std::vector<std::string>& more) {
  argv.insert(argv.end(), more.begin(), more.end());
}

}  // namespace gpubench::worker
