// hyperfine's JSON: each command's statistics in seconds.
#include <cmath>

#include "server/importers/formats.h"

namespace gpubench::importers {

bool IsHyperfine(Json document) {
  const std::vector<Json> results = document["results"].Items();
  return !results.empty() && results[0]["command"] && results[0]["mean"];
}

void ReadHyperfine(Json document, Cases& cases) {
  for (const Json result : document["results"].Items()) {
    Case& item = cases.AddNumbered(result["command"].Text());
    // With --ignore-failure it also times a command that gives up at once. A signal leaves null.
    for (const Json code : result["exit_codes"].Items()) {
      if (code.Number() != 0) item.Miss(v1::CASE_STATUS_CRASHED, "It did not exit with 0.");
    }
    if (item.misses > 0) continue;
    Reading& time = item.Read("time", UnitOf("s"));
    time.values = {result["mean"].RequireNumber("mean", result)};
    time.count = static_cast<double>(result["times"].Items().size());
    time.deviation = result["stddev"].Number().value_or(NAN);
  }
}

}  // namespace gpubench::importers
