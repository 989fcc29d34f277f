// pytest-benchmark's JSON: each test's statistics in seconds, and perhaps its samples.
#include <cmath>

#include "server/importers/formats.h"

namespace gpubench::importers {
namespace {

// They are kept to be looked at. The statistics may be of more, and so give the time.
void AddSamples(Json data, v1::CaseResult& result) {
  constexpr int kMostSamples = 10'000;
  v1::Turn turn;
  turn.set_launches(1);
  for (const Json sample : data.Items()) {
    const double seconds = sample.Number().value_or(NAN);
    if (std::isfinite(seconds) && turn.seconds_size() < kMostSamples) turn.add_seconds(seconds);
  }
  if (!turn.seconds().empty()) *result.add_turns() = std::move(turn);
}

}  // namespace

bool IsPytestBenchmark(Json document) {
  const std::vector<Json> benchmarks = document["benchmarks"].Items();
  return benchmarks.empty() ? document["benchmarks"] && document["machine_info"]
                            : benchmarks[0]["stats"].IsObject();
}

void ReadPytestBenchmark(Json document, Cases& cases) {
  const Json cpu = document["machine_info"]["cpu"];
  const std::string model = (cpu["brand_raw"] ? cpu["brand_raw"] : cpu["brand"]).Text();
  for (const Json test : document["benchmarks"].Items()) {
    Case& item = cases.Add((test["fullname"] ? test["fullname"] : test["name"]).Text());
    if (!model.empty()) item.result.mutable_conditions()->mutable_device()->set_model(model);
    const Json stats = test["stats"];
    Reading& time = item.Read("time", UnitOf("s"));
    time.values = {stats["mean"].RequireNumber("stats.mean", test)};
    time.count = stats["rounds"].Number().value_or(0);
    time.deviation = stats["stddev"].Number().value_or(NAN);
    for (const auto& [name, value] : test["extra_info"].Members()) {
      if (const auto number = value.Number(); number && name != "time" && !name.empty())
        item.Read(name, name.ends_with("_per_second") ? UnitInName(name) : Unit()).values = {
            *number};
    }
    AddSamples(stats["data"], item.result);
  }
}

}  // namespace gpubench::importers
