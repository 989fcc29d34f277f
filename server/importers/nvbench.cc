// nvbench's JSON, version 1: benchmarks, their states, and each state's summaries by tag.
#include <cmath>

#include "server/importers/formats.h"

namespace gpubench::importers {
namespace {

using Summaries = std::map<std::string, double>;

Summaries SummariesOf(Json state) {
  Summaries summaries;
  for (const Json summary : state["summaries"].Items()) {
    for (const Json datum : summary["data"].Items()) {
      if (datum["name"].Text() != "value") continue;
      // nvbench writes null for what is not finite.
      summaries[summary["tag"].Text()] = datum["value"].Number().value_or(NAN);
    }
  }
  return summaries;
}

double Lookup(const Summaries& summaries, const std::string& tag) {
  const auto found = summaries.find(tag);
  return found == summaries.end() ? NAN : found->second;
}

void ReadState(Json state, Case& item) {
  if (state["is_skipped"].IsTrue()) {
    // nvbench also skips a state that threw.
    const std::string reason = state["skip_reason"].Text();
    const bool threw = reason.starts_with("Unexpected error");
    return item.Miss(threw ? v1::CASE_STATUS_CRASHED : v1::CASE_STATUS_SKIPPED, reason);
  }
  const Summaries summaries = SummariesOf(state);
  const auto add = [&](const std::string& name, const char* unit, const std::string& tag,
                       v1::MetricKind kind) -> Reading* {
    if (!summaries.contains(tag)) return nullptr;
    Reading& reading = item.Read(name, UnitOf(unit), kind);
    reading.values = {summaries.at(tag)};
    return &reading;
  };
  for (const auto& [measure, time] : {std::pair{"nv/cold/", "time/gpu/"},
                                      {"nv/cpu_only/", "time/cpu/"},
                                      {"nv/batch/", "time/gpu/"}}) {
    const std::string tag = std::string(measure) + time;
    // A state that was measured in only one way has that as its time.
    Reading* reading = add(item.readings.empty() ? "time" : "batch_time", "s", tag + "mean",
                           v1::METRIC_KIND_SIGNAL);
    if (reading == nullptr) continue;
    reading->count = Lookup(summaries, std::string(measure) + "sample_size");
    reading->deviation = reading->values[0] * Lookup(summaries, tag + "stdev/relative");
  }
  constexpr auto kDerived = v1::METRIC_KIND_DERIVED;
  add("cpu_time", "s", "nv/cold/time/cpu/mean", kDerived);
  add("bandwidth", "B/s", "nv/cold/bw/global/bytes_per_second", kDerived);
  add("items_per_second", "items/s", "nv/cold/bw/item_rate", kDerived);
  for (const auto& [tag, value] : summaries) {
    if (!tag.empty() && !tag.starts_with("nv/") && tag != "time" && std::isfinite(value))
      item.Read(tag, {}).values = {value};
  }
}

}  // namespace

bool IsNvbench(Json document) {
  return document["benchmarks"] && (document["devices"] || document["meta"]["version"]["nvbench"]);
}

void ReadNvbench(Json document, Cases& cases) {
  if (!document["meta"]) {
    throw Invalid(
        "this is nvbench's JSON from before version 1.0, which has no \"meta\". Build the "
        "benchmark with a newer nvbench.");
  }
  const Json major = document["meta"]["version"]["json"]["major"];
  if (major.Text() != "1")
    throw major.Wrong("this is version {} of nvbench's JSON, and only 1 is known.",
                      major.Text().substr(0, 10));
  std::map<std::string, std::string> models;
  for (const Json device : document["devices"].Items())
    models[device["id"].Text()] = device["name"].Text();

  for (const Json benchmark : document["benchmarks"].Items()) {
    if (benchmark["name"].Text().empty()) throw benchmark.Wrong("this benchmark has no name.");
    for (const Json state : benchmark["states"].Items()) {
      const std::string axes = state["name"].Text();
      Case& item = cases.AddNumbered(benchmark["name"].Text() + (axes.empty() ? "" : "/" + axes));
      if (const std::string& model = models[state["device"].Text()]; !model.empty())
        item.result.mutable_conditions()->mutable_device()->set_model(model);
      ReadState(state, item);
    }
  }
}

}  // namespace gpubench::importers
