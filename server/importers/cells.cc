#include "server/importers/cells.h"

#include <re2/re2.h>

#include "proto/common/text.h"

namespace gpubench::importers {

Title TitleOf(const std::string& cell) {
  static const RE2 kBracketed(R"((?s)(.*?)\s*[(\[]([^()\[\]]+)[)\]])");
  std::string name;
  std::string unit;
  // "Triton (fp8)" is all name.
  if (RE2::FullMatch(cell, kBracketed, &name, &unit) && IsKnownUnit(unit))
    return {name, UnitOf(unit)};
  return {cell};
}

Reading& ReadCell(const Sheet& sheet, const Row& row, std::size_t column, const Title& metric,
                  const Cases& cases, Case& item) {
  const std::optional<Amount> amount = sheet.AmountAt(row, column);
  Unit unit = metric.unit;
  // tritonbench follows a latency with its spread.
  if (amount && !amount->rest.empty() && !amount->rest.starts_with("(±")) {
    const Unit own = UnitOf(amount->rest);
    if (unit.name.empty() ? !IsKnownUnit(amount->rest) : own.name != unit.name) {
      throw row.Wrong(R"("{}" is not a number in the unit of its column.)",
                      Abridge(row[column], 100));
    }
    unit = own;
  }
  unit = cases.UnitFor(metric.name.empty() ? "value" : metric.name, unit);
  const std::string name = metric.name.empty() ? MetricIn(unit) : metric.name;
  if (amount && metric.name.empty() && unit.name.empty() && !cases.HasDirection(name)) {
    throw row.Wrong("nothing says what {} is. Give its unit, as in --unit ms, or else --better.",
                    Abridge(row[column], 100));
  }
  const std::size_t before = item.readings.size();
  Reading& reading = item.Read(name, unit);
  if (item.readings.size() == before) {
    throw row.Wrong("{} has a second {}. Give each result a name of its own.", item.result.name(),
                    name);
  }
  if (amount) reading.values = {amount->value};
  if (!amount) reading.fault = row[column];
  return reading;
}

}  // namespace gpubench::importers
