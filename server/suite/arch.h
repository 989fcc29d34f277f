// GPU architectures, and which of them a variant can run on.
#pragma once

#include <optional>
#include <string>

namespace gpubench::suite {

struct Arch {
  // 90 for "sm_90" and "sm_90a".
  int number = 0;
  // Whether it has the "a" of instructions that later architectures lack.
  bool specific = false;
};

// Throws Error unless `text` is written like "sm_80" or "sm_90a".
Arch ParseArch(const std::string& text);

// The architecture to build for, so that code that requires `required` (which may be empty) runs on
// `available` (which may be "cpu"). Empty if it cannot run there.
std::optional<std::string> BuildArch(const std::string& required, const std::string& available);

}  // namespace gpubench::suite
