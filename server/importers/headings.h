// What a column's title says by itself, such as "time_ms", "stddev" or "Triton (GB/s)".
#pragma once

#include <cstdint>
#include <string>

#include "server/importers/numbers.h"

namespace gpubench::importers {

enum class Topic : std::uint8_t {
  kUnknown,
  // A size or a setting of the benchmark.
  kParameter,
  kMeasurement,
  // How many samples a row sums up.
  kCount,
  // Which repetition a row is.
  kRepetition,
  kDate,
  kStatus,
  // Where or with what it ran, such as a host or a seed.
  kCircumstance,
  kNote,
};

// Of several columns for one measurement, the earliest here is its value.
enum class Statistic : std::uint8_t { kNone, kMean, kMedian, kLeast, kOther, kDeviation };

struct Heading {
  Topic topic = Topic::kUnknown;
  // It may have a direction without a name, as that of "latency" has.
  Unit unit;
  Statistic statistic = Statistic::kNone;
  // The words that are left: "triton" of "triton_mean_ms".
  std::string subject;
  bool says_time = false;
  // As "pass" and "result" do, if the cells are "true" and "false".
  bool could_be_check = false;
  // As "Triton (GB/s)" does: it has a unit in brackets, and before them only a subject.
  bool names_variant = false;
};

// "s" and "flops" may also be a side and a count, so they are units only above fractions.
Heading HeadingOf(const std::string& title, bool has_fractions);

// A title apart from a known unit in brackets at its end.
struct Title {
  std::string name;
  Unit unit;
};

Title TitleOf(const std::string& cell);

inline bool HasBracketedUnit(const std::string& cell) { return !TitleOf(cell).unit.name.empty(); }

}  // namespace gpubench::importers
