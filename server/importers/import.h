// A result file in, cases out. docs/result-files.md says how each format is read.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "server/importers/findings.h"

namespace gpubench::importers {

constexpr std::size_t kMaxCases = 200'000;

// One or more cases with different names, in the file's order and without positions. Throws an
// Error with kInvalidArgument that starts with `file_name`.
std::vector<v1::CaseResult> Import(const std::string& file_name, std::string_view content,
                                   const v1::ImportOptions& options, Findings& findings);

}  // namespace gpubench::importers
