// The value columns of a table whose writer is unknown: their statistics, units and names.
#pragma once

#include <vector>

#include "server/importers/cells.h"
#include "server/importers/headings.h"
#include "server/importers/layout.h"

namespace gpubench::importers {

// What is known of a column.
struct Clues {
  Heading heading;
  Contents contents;
  // It is the column "value" of a table with a row for each value.
  bool is_long = false;
};

// Makes details of the values that are statistics of others, and describes the rest.
void DescribeValues(const Sheet& sheet, const std::vector<Clues>& clues, const Choices& choices,
                    Cases& cases, Layout& layout);

// Throws an Error if a time lacks its unit, or if no value has a unit or a direction.
void RequireUnits(const Sheet& sheet, const std::vector<Clues>& clues, Cases& cases,
                  const Layout& layout);

}  // namespace gpubench::importers
