// Why a host refuses the sandbox. bubblewrap's own messages seldom say.
#pragma once

#include <filesystem>
#include <string>

namespace gpubench::pool {

struct SandboxFault {
  std::string cause;
  // A shell command; may be empty.
  std::string fix;
};

// `failure` is what starting a sandbox gave. `proc` is where the kernel's settings are read.
SandboxFault ExplainSandboxFault(const std::string& failure,
                                 const std::filesystem::path& proc = "/proc");

}  // namespace gpubench::pool
