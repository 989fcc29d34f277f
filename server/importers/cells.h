// From a table's cell to a reading.
#pragma once

#include "server/importers/cases.h"
#include "server/importers/rows.h"

namespace gpubench::importers {

// A column's title, such as "Triton (GB/s)", apart from its unit.
struct Title {
  std::string name;
  Unit unit;
};

Title TitleOf(const std::string& cell);

// Adds a cell that is not empty to `item`. Words in it stand for a failure. Without a `metric`, the
// unit names it; the cell may bring its own.
Reading& ReadCell(const Sheet& sheet, const Row& row, std::size_t column, const Title& metric,
                  const Cases& cases, Case& item);

}  // namespace gpubench::importers
