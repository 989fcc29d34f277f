// Telling a failure of the host from one of users' code. As a case's status, the host's failure
// would hide a slowdown: the case would read as failing on both sides, or as fixed.
#pragma once

#include <filesystem>
#include <string_view>

namespace gpubench {

// Each throws an Error with kResourceExhausted if the host has failed, and so fails the run.

// `said` is what a program that failed has printed.
void ThrowIfSaysDiskFull(std::string_view said);

// As the above, and also if the compiler says that it was killed, or lacked memory or processes.
void ThrowIfCompilerStarved(std::string_view said);

// A program may not notice that the disk was full, and leave its output cut short.
void ThrowIfDiskFull(const std::filesystem::path& folder);

}  // namespace gpubench
