// folly's two JSON forms: a map from name to picoseconds, and rows of file, name, nanoseconds and
// counters.
#include <algorithm>

#include "server/importers/formats.h"

namespace gpubench::importers {
namespace {

// Empty for a separator. A "%" only marks a benchmark as relative to the one before.
std::string NameOf(std::string written) {
  if (written.starts_with('%')) written.erase(0, 1);
  return written == "-" ? "" : written;
}

void ReadRow(const std::vector<Json>& row, Json whole, const std::string& name, Cases& cases) {
  if (row.size() > 3 && !row[3].IsObject()) {
    throw row[2].Wrong(
        "more than counters follow this time. If it has a comma in it, run the "
        "benchmark with LC_ALL=C.");
  }
  Case& item = cases.AddNumbered(name);
  item.Read("time", UnitOf("ns")).values = {row[2].RequireNumber("the time", whole)};
  if (row.size() == 3) return;
  for (const auto& [counter, metric] : row[3].Members()) {
    const Json value = metric.IsObject() ? metric["value"] : metric;
    item.Read(counter == "time" ? "time_counter" : counter, {}).values = {
        value.RequireNumber("a counter's value", whole)};
  }
}

}  // namespace

bool IsFolly(Json document) {
  const auto members = document.Members();
  const auto rows = document.Items();
  if (!rows.empty()) return rows[0].Items().size() >= 3;
  return !members.empty() && std::ranges::all_of(members, [](const auto& member) {
    return member.second.Number().has_value();
  });
}

void ReadFolly(Json document, Cases& cases) {
  for (const auto& [written, time] : document.Members()) {
    if (const std::string name = NameOf(written); !name.empty())
      cases.Add(name).Read("time", UnitOf("ps")).values = {
          time.RequireNumber("the time", document)};
  }
  for (const Json whole : document.Items()) {
    const std::vector<Json> row = whole.Items();
    if (row.size() < 3) throw whole.Wrong("a row has a file, a name and a time.");
    if (const std::string name = NameOf(row[1].Text()); !name.empty())
      ReadRow(row, whole, name, cases);
  }
}

}  // namespace gpubench::importers
