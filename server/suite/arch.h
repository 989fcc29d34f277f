// GPU architectures, and which of them a variant can run on.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpubench::suite {

struct Arch {
  // 90 for "sm_90" and "sm_90a".
  int number = 0;
  // Whether it has the "a" of instructions that later architectures lack.
  bool specific = false;
};

// Throws Error unless `text` is written like "sm_80" or "sm_90a".
Arch ParseArch(const std::string& text);

// The architecture to build for, so that code that requires any of `required` (or nothing) runs on
// `available`. Both may name "cpu". Empty if it cannot run there.
std::optional<std::string> BuildArch(const std::vector<std::string>& required,
                                     const std::string& available);

}  // namespace gpubench::suite
