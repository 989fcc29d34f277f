// Aligned tables that fit a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/format/text.h"

namespace gpubench::client {

struct Column {
  enum class Kind : std::uint8_t {
    kText,
    // Aligned to the right.
    kNumber,
    // Text that may be broken over lines.
    kWrapping,
    // Names of cases. They wrap, but first what all of them share moves above the table. A cell
    // that starts with a space is no name, but a detail of the case above it.
    kCase,
  };

  std::string title;
  Kind kind = Kind::kText;
  // Where wrapping is not enough, columns leave, the highest number first. 0 always stays.
  int expendable = 0;
};

struct Cell {
  std::string text;
  Colour colour = Colour::kNone;
};

// Columns with nothing in them are left out. No text is ever cut short, so a table that cannot be
// made to fit is too wide instead.
class Table {
 public:
  explicit Table(std::vector<Column> columns);

  // The text is made printable. Cells that are missing at the end are empty.
  void Add(std::vector<Cell> row);

  // Empty if there are no rows.
  std::string Render(const Style& style) const;
  std::string Markdown() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace gpubench::client
