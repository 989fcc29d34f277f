// The limits that more than one of the programs must know.
#pragma once

#include <cstddef>

namespace gpubench {

// Of a post's files together, and of what a command writes as its result.
constexpr std::size_t kMaxResultBytes = std::size_t{512} << 20;

}  // namespace gpubench
