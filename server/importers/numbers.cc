#include "server/importers/numbers.h"

#include <re2/re2.h>

#include <charconv>
#include <cmath>
#include <map>

#include "proto/common/error.h"
#include "proto/common/text.h"

namespace gpubench::importers {
namespace {

double ScaleOf(const std::string& prefix, bool binary) {
  const std::size_t power = prefix.empty() ? 0 : 1 + std::string_view("kmgtp").find(prefix);
  return std::pow(binary ? 1024 : 1000, power);
}

std::optional<Unit> Known(std::string_view text) {
  static const std::map<std::string, double> kFractions = {
      {"", 1},     {"m", 1e-3},     {"milli", 1e-3}, {"u", 1e-6},    {"µ", 1e-6},
      {"μ", 1e-6}, {"micro", 1e-6}, {"n", 1e-9},     {"nano", 1e-9}, {"p", 1e-12}};
  static const RE2 kTime(
      R"((m|milli|u|µ|μ|micro|n|nano|p)?s(?:ec(?:ond)?s?)?(?:/(?:op|it|iter|call))?)");
  static const RE2 kBytes(R"(([kmgtp]?)(i?)b(?:ytes?)?(/s|/sec|/second|ps)?)");
  static const RE2 kFlops(R"(([kmgtp]?)flop(?:s|/s|s/s))");
  static const RE2 kRate(R"(.+(?:/s|/sec|/second| per second)|fps|qps|ops)");
  static const RE2 kScaledRate(R"(([kmgt]?)(hz|(?:ops?|items|it|elems?|req|bits?|tokens)/s))");
  if (CouldBeBitsOrBytes(text))
    throw Invalid("{0} could be bits or bytes. Write {1}bit/s or {1}B/s.", text, text[0]);
  // As an abbreviation, it may end with a full stop.
  const std::string lower = Lower(text.substr(0, text.find_last_not_of('.') + 1));
  std::string prefix;
  std::string binary;
  std::string rate;
  if (RE2::FullMatch(lower, kTime, &prefix))
    return Unit{"s", kFractions.at(prefix), v1::BETTER_LOWER};
  if (RE2::FullMatch(lower, kBytes, &prefix, &binary, &rate)) {
    const double scale = ScaleOf(prefix, !binary.empty());
    return rate.empty() ? Unit{"B", scale} : Unit{"B/s", scale, v1::BETTER_HIGHER};
  }
  if (RE2::FullMatch(lower, kFlops, &prefix))
    return Unit{"FLOP/s", ScaleOf(prefix, false), v1::BETTER_HIGHER};
  if (RE2::FullMatch(lower, kScaledRate, &prefix, &rate))
    return Unit{rate, ScaleOf(prefix, false), v1::BETTER_HIGHER};
  if (RE2::FullMatch(lower, kRate)) return Unit{lower, 1, v1::BETTER_HIGHER};
  return std::nullopt;
}

}  // namespace

std::optional<double> PlainNumber(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [rest, fault] = std::from_chars(text.begin(), text.end(), number);
  return fault == std::errc() && rest == text.end() ? std::optional(number) : std::nullopt;
}

Unit UnitOf(std::string_view text) { return Known(text).value_or(Unit{std::string(text)}); }

bool IsKnownUnit(std::string_view text) { return Known(text).has_value(); }

bool CouldBeBitsOrBytes(std::string_view text) {
  static const RE2 kBitsOrBytes("[KMGT]b(?:/s|ps)");
  return RE2::FullMatch(std::string(text), kBitsOrBytes);
}

Unit UnitInName(std::string_view name) {
  static const RE2 kPerSecond(R"((?:.*[_ ])?(\w+?)_per_s(?:ec|econd)?)");
  static const RE2 kLastWord(R"((?:.*[_ (\[])?([^_ (\[\])]+)[\])]?)");
  static const RE2 kHigher(R"((?:^|[^a-z])(?:speedup|throughput|bandwidth|accuracy)$)");
  static const RE2 kLower(R"((?:^|[^a-z])(?:latency|time|duration|memory)$)");
  const std::string lower = Lower(name);
  std::string word;
  if (RE2::FullMatch(lower, kPerSecond, &word)) return UnitOf(word + "/s");
  if (RE2::FullMatch(lower, kLastWord, &word)) {
    // A counter that is only called "s", "b" or "ops" is more likely a size or a count.
    const bool alone = word == lower && word.size() < 4;
    if (const std::optional<Unit> unit = Known(word); unit && !alone && word != "ops") return *unit;
  }
  if (RE2::PartialMatch(lower, kHigher))
    return {lower.ends_with("speedup") ? "x" : "", 1, v1::BETTER_HIGHER};
  return {"", 1, RE2::PartialMatch(lower, kLower) ? v1::BETTER_LOWER : v1::BETTER_NONE};
}

std::string MetricIn(const Unit& unit) {
  if (unit.name == "s") return "time";
  if (unit.name == "B/s") return "bandwidth";
  return unit.name == "FLOP/s" ? "flops" : "value";
}

}  // namespace gpubench::importers
