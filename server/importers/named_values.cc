// The JSON of github-action-benchmark: a list of objects with a name, a value and a unit.
#include <cmath>

#include "server/importers/formats.h"

namespace gpubench::importers {

bool IsNamedValues(Json document) {
  const std::vector<Json> items = document.Items();
  return !items.empty() && items[0]["name"] && items[0]["unit"];
}

void ReadNamedValues(Json document, Cases& cases) {
  std::map<std::string, Case*> by_name;
  for (const Json entry : document.Items()) {
    const Unit unit = cases.UnitFor("value", UnitOf(entry["unit"].Text()));
    Case*& item = by_name[entry["name"].Text()];
    if (item == nullptr || item->Find(MetricIn(unit)) != nullptr)
      item = &cases.AddNumbered(entry["name"].Text());
    item->Read(MetricIn(unit), unit).values = {
        entry["value"] ? entry["value"].RequireNumber("the value", entry) : NAN};
  }
}

}  // namespace gpubench::importers
