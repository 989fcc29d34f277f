// The names by which contents travel and are stored.
#pragma once

#include <string>
#include <string_view>

namespace gpubench {

// SHA-256 of `content`, as 64 lower-case hex digits.
std::string Digest(std::string_view content);

// Whether `text` has the form of a digest.
bool IsDigest(std::string_view text);

}  // namespace gpubench
