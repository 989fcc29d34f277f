// Where gpubench keeps a user's own files.
#pragma once

#include <filesystem>
#include <optional>

namespace gpubench::client {

// GPUBENCH_HOME, or else "gpubench" in the XDG state folder; it may not exist yet. One folder
// always has one spelling, which is absolute. Empty if not even HOME is set.
std::optional<std::filesystem::path> HomeFolder();

}  // namespace gpubench::client
