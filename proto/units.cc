#include "proto/units.h"

#include <array>
#include <cmath>
#include <cstdlib>
#include <string>
#include <utility>

#include "proto/error.h"

namespace gpubench {
namespace {

std::optional<double> NumberBefore(std::string_view text, std::string_view unit) {
  if (!text.ends_with(unit)) return std::nullopt;
  text.remove_suffix(unit.size());
  if (text.ends_with(' ')) text.remove_suffix(1);
  return ParseNumber(text);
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
  constexpr std::array<std::pair<std::string_view, double>, 6> kUnits = {
      {{"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}}};
  for (const auto& [unit, scale] : kUnits) {
    const std::optional<double> number = NumberBefore(text, unit);
    if (!number) continue;
    const Seconds duration(*number * scale);
    if (duration > Seconds(0) && duration <= std::chrono::weeks(1)) return duration;
    throw Invalid(R"("{}" is out of range. A duration is above zero, and at most a week.)", text);
  }
  throw Invalid(R"("{}" is not a duration. Write a number and a unit: 500ms, 2s, 5m.)", text);
}

double ParsePercent(std::string_view text) {
  const std::optional<double> number = NumberBefore(text, "%");
  if (!number || *number < 0) {
    throw Invalid(R"("{}" is not a percentage. Write it with its sign: 2%, 0.5%.)", text);
  }
  return *number / 100;
}

}  // namespace gpubench
