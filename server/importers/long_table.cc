// A table with a row for each value: name,value,unit, or gpubench's own results.
#include <algorithm>
#include <cmath>

#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/analysis/statistics.h"
#include "server/analysis/stopping.h"
#include "server/importers/cells.h"
#include "server/importers/formats.h"

namespace gpubench::importers {
namespace {

std::optional<std::size_t> NameColumn(const Row& header) {
  return header.Find({"name", "case", "benchmark"});
}

// "value", perhaps with a unit.
std::optional<std::size_t> ValueColumn(const Row& header) {
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    if (header[i].size() < 100 && Lower(TitleOf(header[i]).name) == "value") return i;
  }
  return std::nullopt;
}

// gpubench puts a quote before text that a spreadsheet would run.
std::string Unguarded(const std::string& cell) {
  const bool guarded =
      cell.starts_with('\'') && cell.find_first_of("=+-@") == cell.find_first_not_of(" \t\n", 1);
  return guarded && cell.size() > 1 ? cell.substr(1) : cell;
}

v1::CaseStatus StatusOf(const Row& row, const std::string& word) {
  if (word.empty()) return v1::CASE_STATUS_OK;
  for (int number = v1::CASE_STATUS_OK; number <= v1::CaseStatus_MAX; ++number) {
    const auto status = static_cast<v1::CaseStatus>(number);
    if (Lower(word) == Word(status)) return status;
  }
  throw row.Wrong(R"("{}" is no status. Write ok, skipped, crashed or wrong_result.)",
                  Abridge(word, 100));
}

// Makes gpubench's own metrics count as they did when it measured them.
void RestoreKinds(Case& item) {
  static const std::map<std::string, v1::MetricKind> kKinds = {
      {"bandwidth", v1::METRIC_KIND_DERIVED},
      {"bandwidth_share", v1::METRIC_KIND_DERIVED},
      {"flops", v1::METRIC_KIND_DERIVED},
      {"speedup", v1::METRIC_KIND_DERIVED},
      {"memory", v1::METRIC_KIND_RESOURCE},
      {"registers", v1::METRIC_KIND_RESOURCE},
      {"spills", v1::METRIC_KIND_RESOURCE},
      {"shared_memory", v1::METRIC_KIND_RESOURCE},
      {"compile_time", v1::METRIC_KIND_COMPILE_TIME}};
  for (Reading& reading : item.readings) {
    if (const auto kind = kKinds.find(reading.name); kind != kKinds.end())
      reading.kind = kind->second;
    // With another unit, it is a suite's own signal.
    if (reading.name == "error" && reading.unit.name == "tolerance")
      reading.kind = v1::METRIC_KIND_RESOURCE;
  }
}

// The file does not say how many rounds gave the interval, and there were no fewer than this.
void SetInterval(double low, double high, Reading& reading) {
  reading.count = analysis::kMinRounds;
  const double t = analysis::Uncertainty{1, reading.count - 1}.HalfWidth();
  reading.deviation = (high - low) / 2 / t * std::sqrt(reading.count);
}

}  // namespace

bool IsLongHeader(const Row& row) { return NameColumn(row) && ValueColumn(row); }

void ReadLongTable(const Sheet& sheet, Cases& cases) {
  const Row& header = sheet.header();
  const auto name = NameColumn(header);
  const std::size_t value = ValueColumn(header).value_or(0);
  const auto unit = header.Find({"unit", "units"});
  const auto metric = header.Find({"metric"});
  const auto status = header.Find({"status"});
  const auto note = header.Find({"note"});
  const auto low = header.Find({"low"});
  const auto high = header.Find({"high"});
  const Unit of_column = TitleOf(header[value]).unit;

  std::map<std::string, Case*> by_name;
  for (const Row& row : sheet.rows()) {
    // A note below the table.
    if (row.cells.size() == 1 && &row == &sheet.rows().back()) continue;
    if (row[name].empty()) throw row.Wrong("it has no name.");
    Case*& item = by_name[row[name]];
    if (item == nullptr) item = &cases.Add(Unguarded(row[name]));
    const v1::CaseStatus ended = StatusOf(row, row[status]);
    if (ended != v1::CASE_STATUS_OK || row[value].empty()) {
      item->Miss(ended == v1::CASE_STATUS_OK ? v1::CASE_STATUS_SKIPPED : ended,
                 row[note].empty() ? "It has no value." : Unguarded(row[note]));
      continue;
    }
    Title title{Unguarded(row[metric]),
                row[unit].empty() ? of_column : UnitOf(Unguarded(row[unit]))};
    if (title.unit.better == v1::BETTER_NONE && !title.name.empty())
      title.unit.better = UnitInName(title.name).better;
    Reading& reading = ReadCell(sheet, row, value, title, cases, *item);
    if (!row[low].empty() && !row[high].empty())
      SetInterval(sheet.NumberAt(row, low).value_or(0), sheet.NumberAt(row, high).value_or(0),
                  reading);
  }
  const bool own = header.Find({"run"}) && header.Find({"case"}) && status && metric && low;
  for (const auto& [unused, item] : by_name) {
    // Its other rows are no repetitions that could make up for it.
    if (IsFailure(item->result.status())) item->readings.clear();
    if (own) RestoreKinds(*item);
  }
}

}  // namespace gpubench::importers
