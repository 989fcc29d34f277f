#include "server/importers/rows.h"

#include <re2/re2.h>

#include <algorithm>

#include "proto/common/text.h"
#include "server/importers/numbers.h"

namespace gpubench::importers {
namespace {

// How far into the text a header is looked for.
constexpr std::size_t kHeadBytes = std::size_t{256} << 10;
constexpr std::size_t kMaxCells = 20'000'000;

// Digits with any signs of grouping or of a fraction between them, an exponent, and the rest.
const RE2& NumberPattern() {
  static const RE2 kNumber(
      R"((?s)([-+−]?)([.,]?\d+(?:[.,'’ \x{A0}\x{202F}]\d+)*\.?)((?:[eE][-+]?\d+)?)[\s\pZ]*(.*))");
  return kNumber;
}

// Removes the first cell from `text`, and leaves the delimiter or line end that follows it.
std::string TakeCell(std::string_view& text, char delimiter) {
  const std::string ends = {delimiter, '\r', '\n'};
  const auto take_until = [&](std::size_t end) {
    const std::string_view taken = text.substr(0, end);
    text.remove_prefix(taken.size());
    return taken;
  };
  take_until(text.find_first_not_of(' '));
  if (!text.starts_with('"')) return std::string(take_until(text.find_first_of(ends)));
  // In quotes, a doubled quote stands for one. A single one ends the cell, unless more text
  // follows.
  std::string cell;
  for (take_until(1); !text.empty();) {
    cell += take_until(text.find('"'));
    take_until(1);
    const std::size_t next = text.find_first_not_of(' ');
    if (next == std::string_view::npos || ends.find(text[next]) != std::string::npos) break;
    if (text.starts_with('"')) take_until(1);
    cell += '"';
  }
  take_until(text.find_first_not_of(' '));
  return cell;
}

std::string Unpadded(const std::string& cell) {
  static const RE2 kPadded(R"((?s)[\s\pZ\x{FEFF}\x{200B}]*(.*?)[\s\pZ\x{FEFF}\x{200B}]*)");
  const auto plain = [](char c) { return c > ' ' && c < 127; };
  std::string inner = cell;
  if (!cell.empty() && !(plain(cell.front()) && plain(cell.back())))
    RE2::FullMatch(cell, kPadded, &inner);
  return inner;
}

// Lines may end in CR, LF or both.
std::size_t CountLineEnds(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < text.size(); ++i)
    count += text[i] == '\n' || (text[i] == '\r' && text.substr(i, 2) != "\r\n") ? 1 : 0;
  return count;
}

// The rows that have any text, each without the empty cells at its end.
std::vector<Row> SplitRows(std::string_view text, char delimiter) {
  std::vector<Row> rows;
  std::size_t cells = 0;
  for (std::size_t line = 1; !text.empty(); ++line) {
    Row row;
    for (bool goes_on = true; goes_on;) {
      if (++cells > kMaxCells) throw Invalid("a table may have {} cells at most.", kMaxCells);
      const std::string cell = TakeCell(text, delimiter);
      line += CountLineEnds(cell);
      row.cells.push_back(Unpadded(cell));
      goes_on = text.starts_with(delimiter);
      if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    }
    row.line = line;
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

// `digits` as C would write them, if `decimal` is the decimal sign; empty if they cannot be so.
std::optional<std::string> WithDecimalSign(std::string digits, char decimal) {
  static const RE2 kWithPoint(R"((?:\d*|[1-9]\d{0,2}(?:[,'’ \x{A0}\x{202F}]\d{3})+)(?:\.\d*)?)");
  static const RE2 kWithComma(R"((?:\d*|[1-9]\d{0,2}(?:[.'’ \x{A0}\x{202F}]\d{3})+)(?:,\d+)?)");
  if (!RE2::FullMatch(digits, decimal == '.' ? kWithPoint : kWithComma)) return std::nullopt;
  std::erase_if(digits, [&](char c) { return c != decimal && (c < '0' || c > '9'); });
  std::ranges::replace(digits, decimal, '.');
  return digits;
}

}  // namespace

const std::string& Row::operator[](std::optional<std::size_t> column) const {
  static const std::string kEmpty;
  return column && *column < cells.size() ? cells[*column] : kEmpty;
}

bool Row::IsRemark() const {
  return cells.size() == 1 && !StartsAsNumber(cells[0]) && !cells[0].starts_with('(');
}

std::optional<std::size_t> Row::Find(std::initializer_list<std::string_view> titles) const {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    std::string title = Lower(cells[i]);
    std::ranges::replace(title, ' ', '_');
    if (std::ranges::count(titles, title) > 0) return i;
  }
  return std::nullopt;
}

Sheet::Sheet(std::vector<Row> rows, char delimiter)
    : rows_(std::move(rows)), delimiter_(delimiter) {
  const std::vector<std::string> titles = header().cells;
  rows_.erase(std::remove_if(rows_.begin() + 1, rows_.end(),
                             [&](const Row& row) { return row.cells == titles; }),
              rows_.end());
  for (const Row& row : this->rows()) {
    // The first cell is a name or a shape, such as "64,64".
    for (std::size_t i = 1; i < row.cells.size(); ++i) {
      std::string digits;
      if (!RE2::FullMatch(row[i], NumberPattern(), nullptr, &digits)) continue;
      const bool point = WithDecimalSign(digits, '.').has_value();
      const bool comma = WithDecimalSign(digits, ',').has_value();
      decimal_point_ |= point && !comma;
      decimal_comma_ |= comma && !point;
    }
  }
}

std::optional<Amount> Sheet::AmountAt(const Row& row, std::optional<std::size_t> column) const {
  const std::string& cell = row[column];
  std::string sign;
  std::string digits;
  std::string exponent;
  Amount amount;
  if (!RE2::FullMatch(cell, NumberPattern(), &sign, &digits, &exponent, &amount.rest)) {
    const std::optional<double> not_finite = PlainNumber(cell);
    return not_finite ? std::optional(Amount{*not_finite}) : std::nullopt;
  }
  std::optional<std::string> plain = WithDecimalSign(digits, '.');
  const std::optional<std::string> by_comma = WithDecimalSign(digits, ',');
  if (plain && by_comma && plain != by_comma) {
    // "1.234" is what any program writes, but semicolons come from where it means 1234. "1,234" is
    // always either, unless the other cells tell.
    const bool has_comma = digits.find(',') != std::string::npos;
    if (decimal_comma_ == decimal_point_ && (has_comma || decimal_comma_ || delimiter_ == ';')) {
      throw row.Wrong(R"("{}" could be {} or {}. Save the table with plain numbers.)", cell, *plain,
                      *by_comma);
    }
    if (decimal_comma_) plain = by_comma;
  }
  const auto value = PlainNumber(plain.value_or(by_comma.value_or("")) + exponent);
  if (!value) throw row.Wrong(R"("{}" is no number.)", Abridge(cell, 100));
  amount.value = sign.empty() || sign == "+" ? *value : -*value;
  return amount;
}

std::optional<double> Sheet::NumberAt(const Row& row, std::optional<std::size_t> column) const {
  if (row[column].empty()) return std::nullopt;
  const std::optional<Amount> amount = AmountAt(row, column);
  if (amount && amount->rest.empty()) return amount->value;
  throw row.Wrong(R"({} is "{}", which is no number.)", header()[column],
                  Abridge(row[column], 100));
}

std::optional<Sheet> FindSheet(std::string_view text, const HeaderTest& is_header) {
  std::optional<std::pair<std::size_t, char>> first;
  // A comma is the likeliest to stand inside a cell, so it loses a tie.
  for (const char delimiter : {'\t', ';', ','}) {
    const std::vector<Row> head = SplitRows(text.substr(0, kHeadBytes), delimiter);
    for (std::size_t i = 0; i < head.size() && (!first || head[i].line < first->first); ++i) {
      if (is_header(std::span(head).subspan(i))) first = {head[i].line, delimiter};
    }
  }
  if (!first) return std::nullopt;
  std::vector<Row> rows = SplitRows(text, first->second);
  std::erase_if(rows, [&](const Row& row) { return row.line < first->first; });
  if (rows.empty()) return std::nullopt;
  const std::size_t columns = rows[0].cells.size();
  const auto wider = std::ranges::find_if(rows, [&](const Row& row) {
    return row.cells.size() > columns && std::ranges::any_of(row.cells, StartsAsNumber);
  });
  if (wider != rows.end()) {
    throw wider->Wrong("it has {} cells, and the header {}. Put quotes around a cell with a '{}'.",
                       wider->cells.size(), columns, first->second);
  }
  return Sheet(std::move(rows), first->second);
}

bool StartsAsNumber(const std::string& cell) { return RE2::FullMatch(cell, NumberPattern()); }

bool IsBareNumber(const std::string& cell) {
  static const RE2 kBare(R"([-+\d.,eE ]+)");
  return RE2::FullMatch(cell, kBare) && StartsAsNumber(cell);
}

}  // namespace gpubench::importers
