// The targets that CUDA code is built for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace gpubench {

struct Arch {
  // Which instructions it has, from the fewest to the most.
  enum class Features : std::uint8_t {
    // "sm_90": those that all later GPUs have too.
    kPortable,
    // "sm_100f": those that the later GPUs of the same major version have too.
    kFamily,
    // "sm_90a": all of this one GPU's.
    kSpecific,
  };

  // 90 for "sm_90" and "sm_90a".
  int number = 0;
  Features features = Features::kPortable;

  std::string Name() const;
  // Whether a GPU of that number has all of its instructions.
  bool RunsOn(int gpu) const;
};

// Empty unless `text` is written like "sm_80", "sm_90a" or "sm_100f".
std::optional<Arch> ReadArch(const std::string& text);

}  // namespace gpubench
