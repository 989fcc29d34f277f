// Files and artifacts, which are named by their digests.
#pragma once

#include <functional>
#include <string>

namespace gpubench {

// Gives the content that has this digest. Throws Error if there is none. Thread-safe.
using ContentReader = std::function<std::string(const std::string& digest)>;

}  // namespace gpubench
