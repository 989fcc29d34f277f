// tritonbench's flat JSON, with keys such as "tritonbench_add_fwd[x_1024-triton_add]_latency".
#include <re2/re2.h>

#include <algorithm>

#include "proto/common/text.h"
#include "server/importers/formats.h"

namespace gpubench::importers {

std::pair<std::string, Unit> TritonbenchMetric(const std::string& name) {
  if (name == "latency") return {"time", UnitOf("ms")};
  if (name == "gbps" || name == "tflops") return {MetricIn(UnitOf(name)), UnitOf(name)};
  return {name, UnitInName(name)};
}

bool IsTritonbench(Json document) {
  static const RE2 kKey(R"((?s)tritonbench_.*\[.*\].*)");
  return std::ranges::any_of(document.Members(),
                             [](const auto& member) { return RE2::FullMatch(member.first, kKey); });
}

void ReadTritonbench(Json document, Cases& cases) {
  static const RE2 kKey(R"((?s)tritonbench_(.+?)\[x_(.*)-([^-\]]+)\]_(.+))");
  std::map<std::string, Case*> by_name;
  for (const auto& [key, value] : document.Members()) {
    std::string benchmark;
    std::string shape;
    std::string variant;
    std::string metric;
    // The other keys are means over the shapes.
    if (!RE2::FullMatch(key, kKey, &benchmark, &shape, &variant, &metric) || shape == "average")
      continue;
    const std::string name = Join({benchmark, variant, shape}, "/");
    Case*& item = by_name[name];
    if (item == nullptr) item = &cases.Add(name);
    if (metric == "accuracy" && (value.Number() == 0 || value.IsFalse()))
      item->Miss(v1::CASE_STATUS_WRONG_RESULT, "Its accuracy check failed.");
    // A variant that has failed has its error as its first metric, and null as the others.
    if (value.Text().empty()) continue;
    const auto [own_name, unit] = TritonbenchMetric(metric);
    if (!value.Number() && unit.better == v1::BETTER_NONE && !item->readings.empty()) continue;
    Reading& reading = item->Read(own_name, unit);
    if (const std::optional<double> number = value.Number()) reading.values = {*number};
    reading.fault = value.Text();
  }
  for (const auto& [name, item] : by_name) {
    if (item->misses > 0) item->readings.clear();
  }
}

}  // namespace gpubench::importers
