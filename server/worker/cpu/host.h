// Facts about the machine that the worker runs on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpubench::worker {

// The value of the first "key: value" line with this key in a file under /proc; empty if none.
std::string ProcValue(const char* file, std::string_view key);

std::uint64_t MemoryBytes();

// What can be allocated now without swapping.
std::uint64_t AvailableBytes();

std::uint64_t L2Bytes();

}  // namespace gpubench::worker
