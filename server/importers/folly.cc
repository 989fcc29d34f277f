// folly's two JSON forms: a map from name to picoseconds, and rows of file, name, nanoseconds and
// counters.
#include <re2/re2.h>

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

// In folly's "sleep_10_ms", that is no unit of the value.
Unit UnitInKey(const std::string& key) {
  static const RE2 kAmount(R"(\d[_ ][^_ ]?s$)");
  const Unit unit = UnitInName(key);
  const bool is_unit = !unit.name.empty() && unit.better != v1::BETTER_NONE;
  return is_unit && !RE2::PartialMatch(key, kAmount) ? unit : Unit();
}

// Any program may write such a map. It is folly's unless its keys or the options say otherwise.
void ReadMap(Json document, Cases& cases) {
  const auto members = document.Members();
  const v1::ImportOptions& options = cases.options();
  // A few of folly's benchmarks may have names such as "to_ms", but none is named after a rate.
  std::size_t votes = 0;
  for (const auto& [key, value] : members) {
    const Unit unit = UnitInKey(key);
    votes += unit.name.empty() ? 0 : unit.name == "s" ? 2 : members.size();
  }
  const auto general = options.better().find("");
  const bool has_its_marks = std::ranges::any_of(
      members, [](const auto& member) { return NameOf(member.first) != member.first; });
  const bool is_follys =
      options.format() == v1::INPUT_FORMAT_FOLLY || has_its_marks ||
      (votes < members.size() && cases.GeneralUnit().name.empty() &&
       (general == options.better().end() || general->second != v1::BETTER_HIGHER));
  if (is_follys) cases.CompareWithGeneralUnit(UnitOf("ps"), "folly's picoseconds");
  cases.Say(is_follys
                ? "read as folly's JSON, in picoseconds. If it is not, give --unit."
                : "read as a map from names to values, in the units of its keys or of --unit.");
  for (const auto& [key, value] : members) {
    const std::string name = is_follys ? NameOf(key) : key;
    if (name.empty()) continue;
    const Unit unit = is_follys ? UnitOf("ps") : cases.UnitFor("value", UnitInKey(key));
    cases.Add(name).Read(MetricIn(unit), unit).values = {
        value.RequireNumber("the value", document)};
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
  if (document.IsObject()) ReadMap(document, cases);
  for (const Json whole : document.Items()) {
    const std::vector<Json> row = whole.Items();
    if (row.size() < 3) throw whole.Wrong("a row has a file, a name and a time.");
    if (const std::string name = NameOf(row[1].Text()); !name.empty())
      ReadRow(row, whole, name, cases);
  }
}

}  // namespace gpubench::importers
