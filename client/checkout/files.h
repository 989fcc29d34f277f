// Which files make up a suite.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "client/checkout/suite.h"

namespace gpubench::client {

// The defaults are the contract's.
struct UploadLimits {
  std::size_t files = 20'000;
  std::uintmax_t file_bytes = std::uintmax_t{256} << 20;
  std::uintmax_t total_bytes = std::uintmax_t{1} << 30;
};

// The suite's toml file and what its `files` key matches. Without that key, what git does not
// ignore; and where git has no say, all files outside hidden folders. Never those in GPUBENCH_HOME.
// Sorted, and relative to the root. Reads no file. Throws an Error with kInvalidArgument past a
// limit, and for a pattern that matches nothing.
std::vector<std::string> ListFiles(const Suite& suite, const UploadLimits& limits = {});

}  // namespace gpubench::client
