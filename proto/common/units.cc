#include "proto/common/units.h"

#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <utility>

#include "proto/common/error.h"

namespace gpubench {
namespace {

std::optional<double> NumberBefore(std::string_view text, std::string_view unit) {
  if (!text.ends_with(unit)) return std::nullopt;
  text.remove_suffix(unit.size());
  if (text.ends_with(' ')) text.remove_suffix(1);
  return ParseNumber(text);
}

// The number times the scale of whichever of `units` it has.
std::optional<double> Scaled(std::string_view text,
                             std::initializer_list<std::pair<std::string_view, double>> units) {
  for (const auto& [unit, scale] : units) {
    if (const std::optional<double> number = NumberBefore(text, unit)) return *number * scale;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> ParseNumber(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const double number = std::strtod(terminated.c_str(), &end);
  const bool whole = !text.empty() && end == terminated.c_str() + terminated.size();
  return whole && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

Seconds ParseDuration(std::string_view text) {
  const std::optional<double> seconds =
      Scaled(text, {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}});
  if (!seconds)
    throw Invalid(R"("{}" is not a duration. Write a number and a unit: 500ms, 2s, 5m.)", text);
  if (*seconds > 0 && Seconds(*seconds) <= std::chrono::weeks(1)) return Seconds(*seconds);
  throw Invalid(R"("{}" is out of range. A duration is above zero, and at most a week.)", text);
}

Seconds ParseAge(std::string_view text) {
  // No "m", which here could as well mean months.
  const std::optional<double> seconds =
      Scaled(text, {{"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86'400}, {"w", 604'800}});
  if (seconds && *seconds > 0 && Seconds(*seconds) <= std::chrono::years(100))
    return Seconds(*seconds);
  throw Invalid(R"("{}" is not an age. Write a number above zero and a unit: 30min, 12h, 90d, 4w.)",
                text);
}

std::uint64_t ParseBytes(std::string_view text) {
  const std::optional<double> bytes = Scaled(
      text,
      {{"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}});
  if (bytes && *bytes >= 0 && *bytes < 0x1p60) return static_cast<std::uint64_t>(*bytes);
  throw Invalid(R"("{}" is not a size. Write a number and a unit: 512MiB, 8GiB.)", text);
}

double ParsePercent(std::string_view text) {
  const std::optional<double> number = NumberBefore(text, "%");
  if (!number || *number < 0) {
    throw Invalid(R"("{}" is not a percentage. Write it with its sign: 2%, 0.5%.)", text);
  }
  return *number / 100;
}

}  // namespace gpubench
