// GPU architectures, and which of them a variant can run on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/common/arch.h"

namespace gpubench::suite {

// Throws Error unless `text` is written like "sm_80", "sm_90a" or "sm_100f".
Arch ParseArch(const std::string& text);

// The architecture to build for, so that code that requires any of `required` (or nothing) runs on
// `available`. Both may name "cpu". Empty if it cannot run there.
std::optional<std::string> BuildArch(const std::vector<std::string>& required,
                                     const std::string& available);

}  // namespace gpubench::suite
