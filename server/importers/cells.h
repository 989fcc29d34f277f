// What the cells of a table hold.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "server/importers/numbers.h"
#include "server/importers/rows.h"

namespace gpubench::importers {

// A cell such as "1.5", "1.5 ms", "2x" or "1.5 ± 0.1 ms", as a number and the unit, if any.
// Throws as Sheet::AmountAt() does.
std::optional<Amount> MeasurementAt(const Sheet& sheet, const Row& row, std::size_t column);

// For "", "-", "n/a" and the like.
bool IsBlank(const std::string& cell);

// For "true", "yes", "0" and the like.
std::optional<bool> AnswerIn(const std::string& cell);

// For "passed", "OOM", "not_supported" and the like. A check that has just "failed" gives
// `failure`.
std::optional<v1::CaseStatus> StatusIn(const std::string& cell, v1::CaseStatus failure);

// Counts of one column's cells, in the table's first rows.
struct Contents {
  std::size_t numbers = 0;
  std::size_t fractions = 0;
  // Numbers that nobody would choose as a setting, such as 0.4173 or 48,211.
  std::size_t odd = 0;
  // Numbers that are no multiple of 8, as sizes mostly are.
  std::size_t ragged = 0;
  double largest = 0;
  // Such as "n/a".
  std::size_t blanks = 0;
  // The others that are not empty; and those of them that are a yes or a no, a success or a
  // failure.
  std::size_t texts = 0;
  std::size_t answers = 0;
  std::size_t successes = 0;
  std::size_t failures = 0;
  // Whether few numbers recur often, as those of a setting do.
  bool recurs = false;
  // A time or a rate that the cells bring along.
  Unit unit;
};

Contents Survey(const Sheet& sheet, std::size_t column);

}  // namespace gpubench::importers
