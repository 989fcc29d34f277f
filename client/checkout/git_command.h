// Running git.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "proto/common/error.h"
#include "proto/common/process.h"

namespace gpubench::client {

// Where and how git runs. What it prints comes without the last line end.
struct Git {
  Captured Run(const std::vector<std::string>& arguments) const;
  // What the command prints. Throws an Error with git's own words if it fails.
  std::string Do(const std::vector<std::string>& arguments) const;
  // Likewise, but empty for exit code 1, by which git says "no" or "none".
  std::string Ask(const std::vector<std::string>& arguments) const;

  Error Failure(const Captured& answer) const;

  std::filesystem::path folder;
  // "NAME=value" entries, such as GIT_INDEX_FILE.
  std::vector<std::string> environment = {};
  // Its stdin.
  int in = -1;
};

}  // namespace gpubench::client
