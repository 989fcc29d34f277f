// Quantities as people write them, in flags and in suites.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gpubench {

using Seconds = std::chrono::duration<double>;

// The finite number that is all of `text`, if it is one.
std::optional<double> ParseNumber(std::string_view text);

// "500ms", "2s", "1.5m", "1h", also "us" and "min": above zero, and at most a week.
// Throws an Error with kInvalidArgument that quotes the text.
Seconds ParseDuration(std::string_view text);

// "12h", "90d", "4w", also "s" and "min": above zero, and at most a century.
// Throws as ParseDuration() does.
Seconds ParseAge(std::string_view text);

// "512MiB", "8GiB", "1.5GB": at least zero. Throws as ParseDuration() does.
std::uint64_t ParseBytes(std::string_view text);

// "2%" as 0.02; at least zero. A bare number is refused, since it could mean either.
// Throws an Error with kInvalidArgument that quotes the text.
double ParsePercent(std::string_view text);

}  // namespace gpubench
