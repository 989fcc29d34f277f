// Tables as programs write them and as spreadsheets save them.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proto/common/error.h"

namespace gpubench::importers {

struct Row {
  // Empty past the row's end.
  const std::string& operator[](std::optional<std::size_t> column) const;
  // The first cell that is one of `titles`, in any letter case and with spaces for underscores.
  std::optional<std::size_t> Find(std::initializer_list<std::string_view> titles) const;

  // A line of text in a table of more columns, such as a note or a line of a log.
  bool IsRemark() const;

  // An Error that starts with the line.
  template <typename... Args>
  Error Wrong(fmt::format_string<Args...> format, Args&&... args) const {
    return Invalid("line {}: {}", line, fmt::format(format, std::forward<Args>(args)...));
  }

  std::size_t line = 0;
  // Without the spaces around them, and without empty ones at the end.
  std::vector<std::string> cells;
};

// A number at the start of a cell, and what follows it.
struct Amount {
  double value = 0;
  std::string rest;
};

class Sheet {
 public:
  // The first row is the header.
  Sheet(std::vector<Row> rows, char delimiter);

  const Row& header() const { return rows_[0]; }
  // Without blank rows, and without repetitions of the header.
  std::span<const Row> rows() const { return std::span(rows_).subspan(1); }

  // For a writer whose "4,096" is a whole number, unless other cells show a decimal comma.
  void AssumeDecimalPoint() { decimal_point_ = !decimal_comma_; }

  // Empty if the cell does not start as a number does. Throws if it is not clear which number it
  // is.
  std::optional<Amount> AmountAt(const Row& row, std::optional<std::size_t> column) const;
  // Likewise, and throws unless the cell is only a number, or empty.
  std::optional<double> NumberAt(const Row& row, std::optional<std::size_t> column) const;

 private:
  std::vector<Row> rows_;
  char delimiter_;
  // Whether some cell can only be read with this decimal sign.
  bool decimal_point_ = false;
  bool decimal_comma_ = false;
};

// Whether the first of these rows is a table's header.
using HeaderTest = std::function<bool(std::span<const Row>)>;

// The table whose header comes first in the text, with tabs, semicolons or commas between its
// cells.
std::optional<Sheet> FindSheet(std::string_view text, const HeaderTest& is_header);

// Whether a cell starts with a number, however that is spelled.
bool StartsAsNumber(const std::string& cell);

// Whether it is all digits, signs and separators.
bool IsBareNumber(const std::string& cell);

}  // namespace gpubench::importers
