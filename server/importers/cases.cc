#include "server/importers/cases.h"

#include <algorithm>
#include <cmath>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "server/importers/import.h"

namespace gpubench::importers {
namespace {

constexpr std::size_t kMaxNameBytes = 2000;
constexpr std::size_t kMaxMetricBytes = 200;
constexpr std::size_t kMaxMetrics = 200;
// So that a case fits a page of results.
constexpr std::size_t kMaxValues = 100'000;
// Far beyond any measurement, and its square is still finite.
constexpr double kLargest = 1e100;

// The entry for `metric`, or else the one for all; null if there is neither.
template <typename Value>
const Value* Setting(const google::protobuf::Map<std::string, Value>& settings,
                     const std::string& metric, bool or_for_all) {
  auto found = settings.find(metric);
  if (found == settings.end() && or_for_all) found = settings.find("");
  return found == settings.end() ? nullptr : &found->second;
}

}  // namespace

Reading& Case::Read(const std::string& name, const Unit& unit, v1::MetricKind kind) {
  const auto known = std::ranges::find(readings, name, &Reading::name);
  if (known != readings.end()) return *known;
  if (readings.size() == kMaxMetrics || name.empty() || name.size() > kMaxMetricBytes ||
      unit.name.size() > kMaxMetricBytes) {
    throw Invalid("{}: a case may have {} metrics, whose names and units have 1 to {} bytes.",
                  result.name(), kMaxMetrics, kMaxMetricBytes);
  }
  return readings.emplace_back(Reading{name, unit, kind});
}

void Case::Miss(v1::CaseStatus status, const std::string& message) {
  ++misses;
  if (IsFailure(result.status())) return;
  result.set_status(status);
  result.set_message(Abridge(message, 4000));
}

Case& Cases::Add(const std::string& name) {
  if (name.empty() || name.size() > kMaxNameBytes)
    throw Invalid(R"(a name has 1 to {} bytes, unlike "{}".)", kMaxNameBytes, Abridge(name, 100));
  if (!names_.insert(name).second)
    throw Invalid("two results are named {}. Give each a name of its own.", name);
  if (cases_.size() == kMaxCases) throw Invalid("a run may have {} cases at most.", kMaxCases);
  Case& added = cases_.emplace_back();
  added.result.set_name(name);
  return added;
}

Case& Cases::AddNumbered(const std::string& name) {
  if (!Has(name)) return Add(name);
  return Add(fmt::format("{} #{}", name, 2 + numbers_[name]++));
}

Unit Cases::UnitFor(const std::string& metric, const Unit& own) const {
  const std::string* given = own.name.empty() ? Setting(options_.units(), metric, true) : nullptr;
  if (given == nullptr) return own;
  Unit unit = UnitOf(*given);
  if (unit.better == v1::BETTER_NONE) unit.better = own.better;
  return unit;
}

bool Cases::HasDirection(const std::string& metric) const {
  return Setting(options_.better(), metric, true) != nullptr;
}

void Cases::AddMetric(Reading& reading, v1::CaseResult& result) const {
  const Unit unit = UnitFor(reading.name, reading.unit);
  const bool is_time = reading.name == "time" && unit.name == "s";
  for (double& value : reading.values) value *= unit.scale;
  const std::size_t dropped =
      std::erase_if(reading.values, [](double value) { return !(std::abs(value) < kLargest); });
  if (reading.values.empty()) {
    Warn(result, v1::Warning::KIND_SIGNAL,
         fmt::format("{} has no value, and is left out{}", reading.name,
                     reading.fault.empty() ? "." : ": " + Abridge(reading.fault, 300)));
    return;
  }
  if (dropped > 0) {
    Warn(result, v1::Warning::KIND_REPETITIONS,
         fmt::format("{} of the {} values of {} are not finite, and are left out.", dropped,
                     dropped + reading.values.size(), reading.name));
  }
  if (is_time && std::ranges::min(reading.values) < 0)
    throw Invalid("{} has a negative time.", result.name());

  v1::Metric& metric = *result.add_metrics();
  metric.set_name(reading.name);
  metric.set_unit(unit.name);
  metric.set_kind(is_time ? v1::METRIC_KIND_TIME : reading.kind);
  const v1::Better* given =
      Setting(options_.better(), reading.name, unit.better == v1::BETTER_NONE);
  metric.set_better(given != nullptr ? *given : unit.better);
  // Whoever names a metric's direction means it to count.
  if (!is_time && options_.better().contains(reading.name)) metric.set_kind(v1::METRIC_KIND_SIGNAL);
  analysis::Summarize(reading.values, metric);
  const double deviation = reading.deviation * unit.scale;
  if (reading.count >= 2 && reading.count < 4e9 && deviation >= 0 && deviation < kLargest)
    analysis::SetSummary(static_cast<std::uint32_t>(reading.count), deviation, metric);
}

v1::CaseResult Cases::Conclude(Case& item) const {
  v1::CaseResult& result = item.result;
  std::size_t values = 0;
  for (Reading& reading : item.readings) {
    values += reading.values.size();
    if (values > kMaxValues)
      throw Invalid("{} has over {} values. Use fewer repetitions.", result.name(), kMaxValues);
    AddMetric(reading, result);
  }
  if (result.metrics().empty() && result.status() == v1::CASE_STATUS_UNSPECIFIED) {
    result.set_status(v1::CASE_STATUS_CRASHED);
    result.set_message(result.warnings().empty() ? "It has no value."
                                                 : result.warnings(0).message());
    result.clear_warnings();
  } else if (!result.metrics().empty()) {
    if (item.misses > 0) {
      Warn(
          result, v1::Warning::KIND_REPETITIONS,
          fmt::format("{} of {} repetitions measured nothing, and the others are used: {}",
                      item.misses, item.misses + item.readings[0].values.size(), result.message()));
    }
    result.set_status(v1::CASE_STATUS_OK);
    result.clear_message();
  }
  return std::move(result);
}

std::vector<v1::CaseResult> Cases::Finish() {
  if (cases_.empty()) throw Invalid("it has no results. Did a filter match no benchmark?");
  std::vector<v1::CaseResult> results;
  results.reserve(cases_.size());
  for (Case& item : cases_) results.push_back(Conclude(item));
  return results;
}

}  // namespace gpubench::importers
