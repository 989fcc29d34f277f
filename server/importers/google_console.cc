// Google Benchmark's console text, which becomes the CSV that it would have written.
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "proto/common/text.h"
#include "server/importers/formats.h"

namespace gpubench::importers {
namespace {

// Such as "1.5k" or "2.25Gi". Older versions leave the i out of bytes_per_second.
double CounterValue(const std::string& name, double number, const std::string& prefix) {
  if (prefix.empty()) return number;
  const int power =
      static_cast<int>(std::string_view("num kMGTP").find(prefix[0] == 'K' ? 'k' : prefix[0])) - 3;
  const bool is_binary = power > 0 && (prefix.ends_with('i') || name == "bytes_per_second");
  return number * std::pow(is_binary ? 1024 : 1000, power);
}

void AddCounters(re2::StringPiece text, Row& header, Row& row) {
  static const RE2 kCounter(
      R"(([^\s=]+)=(-?[\d.]+(?:e[-+]?\d+)?)((?:[numkKMGTP]i?)?)(?:/s|s)?(?:\s|$))");
  constexpr std::size_t kMostColumns = 200;
  std::string name;
  std::string prefix;
  for (double number = 0; RE2::FindAndConsume(&text, kCounter, &name, &number, &prefix);) {
    const std::size_t column = std::ranges::find(header.cells, name) - header.cells.begin();
    if (column == kMostColumns) continue;
    if (column == header.cells.size()) header.cells.push_back(name);
    row.cells.resize(std::max(row.cells.size(), column + 1));
    row.cells[column] = fmt::format("{:e}", CounterValue(name, number, prefix));
  }
}

}  // namespace

std::optional<Sheet> GoogleConsoleSheet(std::string_view text) {
  static const RE2 kColour(R"(\x1b\[[\d;]*m)");
  static const RE2 kResult(
      R"(\s*(\S.*?)\s+([\d.]+(?:e[-+]\d+)?) ([num]?s)\s+([\d.]+(?:e[-+]\d+)?) [num]?s\s+(\d+)(\s.*)?)");
  static const RE2 kFailure(R"(\s*(\S.*?)\s+(ERROR OCCURRED|SKIPPED): '(.*)'\s*)");
  // Spares a large table the patterns.
  if (text.find("s  ") == std::string_view::npos &&
      text.find("Iterations") == std::string_view::npos)
    return std::nullopt;
  std::vector<Row> rows = {{.cells = {"name", "real_time", "time_unit", "cpu_time", "iterations",
                                      "error_occurred", "error_message"}}};
  std::size_t number = 0;
  for (std::size_t at = 0; at < text.size();) {
    std::string line(text.substr(at, text.find_first_of("\r\n", at) - at));
    at += line.size() + (text.substr(at + line.size(), 2) == "\r\n" ? 2 : 1);
    RE2::GlobalReplace(&line, kColour, "");
    Row row{++number, std::vector<std::string>(7)};
    std::string* const cell = row.cells.data();
    if (std::string rest;
        RE2::FullMatch(line, kResult, cell, cell + 1, cell + 2, cell + 3, cell + 4, &rest)) {
      AddCounters(rest, rows[0], row);
    } else if (RE2::FullMatch(line, kFailure, cell, cell + 5, cell + 6)) {
      cell[5] = cell[5] == "SKIPPED" ? "false" : "true";
    } else {
      continue;
    }
    rows.push_back(std::move(row));
  }
  return rows.size() > 1 ? std::optional(Sheet(std::move(rows), ',')) : std::nullopt;
}

}  // namespace gpubench::importers
