// A table with a row for each shape and a column for each variant, as Triton's perf_report writes
// it; or a column for each metric of each variant, as tritonbench does.
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "proto/common/text.h"
#include "server/importers/cells.h"
#include "server/importers/formats.h"

namespace gpubench::importers {
namespace {

struct Column {
  // Empty where the row alone names the case.
  std::string variant;
  Title metric;
};

// tritonbench's "triton_softmax-latency".
std::optional<Column> AsTritonbench(const std::string& title, bool any_metric) {
  static const RE2 kParts(R"((?s)(.+)-(\w+))");
  Column column;
  if (!RE2::FullMatch(title, kParts, &column.variant, &column.metric.name)) return std::nullopt;
  const std::string metric = column.metric.name = Lower(column.metric.name);
  if (metric == "latency") return Column{column.variant, {"time", UnitOf("ms")}};
  if (metric == "gbps" || metric == "tflops") return Column{column.variant, {"", UnitOf(metric)}};
  column.metric.unit = UnitInName(metric);
  return any_metric || metric == "speedup" || metric == "accuracy" ? std::optional(column)
                                                                   : std::nullopt;
}

// By their place in the header. The cells before the first give the shape.
std::map<std::size_t, Column> ColumnsOf(const Row& header) {
  const bool tritonbench = std::ranges::any_of(header.cells, [](const std::string& title) {
    return AsTritonbench(title, /*any_metric=*/false).has_value();
  });
  std::map<std::size_t, Column> columns;
  for (std::size_t i = 1; i < header.cells.size(); ++i) {
    const Title title = TitleOf(header[i]);
    const auto own = tritonbench ? AsTritonbench(header[i], /*any_metric=*/true) : std::nullopt;
    if (own) columns[i] = *own;
    if (!tritonbench && !header[i].empty()) columns[i] = {title.name, {"", title.unit}};
  }
  // Triton has a column for each of several sides, such as M, N and K, and units only after them.
  const auto first = std::ranges::find_if(
      columns, [](const auto& entry) { return !entry.second.metric.unit.name.empty(); });
  if (!tritonbench && first != columns.end()) columns.erase(columns.begin(), first);
  // Older versions write no units at all.
  static const RE2 kSide("[MNKmnk]");
  while (columns.size() > 1 && RE2::FullMatch(header[0], kSide) &&
         RE2::FullMatch(header[columns.begin()->first], kSide)) {
    columns.erase(columns.begin());
  }
  return columns;
}

// Triton writes 1024 as 1024.000000, and a spreadsheet saves that as 1024, 1,024 or 1.024E+03.
std::string SideAt(const Sheet& sheet, const Row& row, std::size_t column) {
  try {
    const double side = sheet.NumberAt(row, column).value_or(NAN);
    return std::abs(side) < 1e15 && side == std::floor(side) ? fmt::format("{:.0f}", side)
                                                             : row[column];
  } catch (const Error&) {
    // Any text can be a shape.
    return row[column];
  }
}

std::string ShapeOf(const Sheet& sheet, const Row& row, std::size_t columns) {
  std::string shape;
  for (std::size_t i = 0; i < columns; ++i) {
    const std::string& title = sheet.header()[i];
    // Before other sides, a column without a title is pandas' index.
    if (row[i].empty() || (title.empty() && columns > 1)) continue;
    const std::string side = SideAt(sheet, row, i);
    shape += fmt::format("{}{}", shape.empty() ? "" : ",",
                         StartsAsNumber(side) && !title.empty() ? title + "=" + side : side);
  }
  return shape;
}

}  // namespace

bool IsWideHeader(std::span<const Row> rows) {
  const auto& titles = rows[0].cells;
  const auto is_number = [](const std::string& cell) {
    static const RE2 kBare(R"([-+\d.,eE ]+)");
    return StartsAsNumber(cell) && RE2::FullMatch(cell, kBare);
  };
  if (titles.size() < 2 || rows.size() < 2 || std::ranges::any_of(titles, is_number)) return false;
  const auto has_values = [&](const Row& row) {
    return row.cells.size() > 1 &&
           std::any_of(row.cells.begin() + 1, row.cells.end(), StartsAsNumber);
  };
  if (has_values(rows[1])) return true;
  // The first shapes may have failed in every variant, but then their rows start with a shape.
  const auto is_shape = [](const Row& row) {
    return StartsAsNumber(row[0]) || row[0].starts_with('(');
  };
  return !is_shape(rows[0]) && is_shape(rows[1]) &&
         std::ranges::any_of(rows.subspan(1, std::min<std::size_t>(rows.size() - 1, 100)),
                             has_values);
}

void ReadWideTable(const Sheet& sheet, Cases& cases) {
  const std::map<std::size_t, Column> columns = ColumnsOf(sheet.header());
  if (columns.empty()) throw sheet.header().Wrong("no column after the first has a title.");
  for (const Row& row : sheet.rows()) {
    const std::string first = Lower(row[0]);
    const bool is_note = row.cells.size() == 1 && !StartsAsNumber(first) && !first.starts_with('(');
    if (is_note || first == "average" || first == "geomean") continue;
    if (first == Lower(sheet.header()[0]) && !first.empty())
      throw row.Wrong("another table starts here. Put each into a file of its own.");
    const std::string shape = ShapeOf(sheet, row, columns.begin()->first);
    if (shape.empty()) throw row.Wrong("it has no shape in its first cell.");
    std::map<std::string, Case*> by_variant;
    for (const auto& [place, column] : columns) {
      const std::string name = column.variant.empty() ? shape : column.variant + "/" + shape;
      Case*& item = by_variant[column.variant];
      if (item == nullptr && cases.Has(name))
        throw row.Wrong("the shape {} is there twice. Give each row a shape of its own.", shape);
      if (item == nullptr) item = &cases.Add(name);
      if (!row[place].empty()) ReadCell(sheet, row, place, column.metric, cases, *item);
    }
    for (const auto& [variant, item] : by_variant) {
      if (item->readings.empty()) item->Miss(v1::CASE_STATUS_SKIPPED, "Its cell is empty.");
    }
  }
}

}  // namespace gpubench::importers
