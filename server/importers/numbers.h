// Numbers and units as result files spell them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gpubench/v1/result.pb.h"

namespace gpubench::importers {

// The decimal number that is all of `text`, as C writes it. It may be NaN or infinite.
std::optional<double> PlainNumber(std::string_view text);

// A unit, and what a number in it is multiplied by.
struct Unit {
  // Empty for none.
  std::string name;
  double scale = 1;
  v1::Better better = v1::BETTER_NONE;
};

// Times become "s", sizes "B", and rates "B/s" or "FLOP/s", in any letter case. Any other unit
// stays as it is, and is better higher if it is per second.
Unit UnitOf(std::string_view text);

// Whether UnitOf() knows more of `text` than its spelling.
bool IsKnownUnit(std::string_view text);

// As "Gb/s" could. UnitOf() and IsKnownUnit() refuse such a unit.
bool CouldBeBitsOrBytes(std::string_view text);

// What a metric's name says of it, as "latency_ms", "Time (us)" and "speedup" do.
Unit UnitInName(std::string_view name);

// "time", "bandwidth", "flops" or "value": what to call a metric of which only the unit is known.
std::string MetricIn(const Unit& unit);

}  // namespace gpubench::importers
