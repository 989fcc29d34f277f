#include "server/importers/cases.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "proto/common/digest.h"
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

// An object's address differs from run to run.
std::string StoredName(std::string name) {
  static const RE2 kAddress(" at 0x[0-9a-fA-F]+");
  RE2::GlobalReplace(&name, kAddress, " at 0x");
  if (name.size() <= kMaxNameBytes) return name;
  return ValidUtf8(name.substr(0, 200)) + "..." + Digest(name).substr(0, 16);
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

const Reading* Case::Find(const std::string& name) const {
  const auto known = std::ranges::find(readings, name, &Reading::name);
  return known == readings.end() ? nullptr : &*known;
}

void Case::Miss(v1::CaseStatus status, const std::string& message) {
  ++misses;
  if (IsFailure(result.status())) return;
  result.set_status(status);
  result.set_message(Abridge(message, 4000));
}

void Cases::Say(const std::string& text) { findings_.notices.push_back(file_name_ + ": " + text); }

Case& Cases::Add(const std::string& name) {
  if (name.empty()) throw Invalid("a result has no name.");
  std::string stored = StoredName(name);
  if (stored != name && names_.contains(stored))
    stored += fmt::format(" #{}", 2 + numbers_[stored]++);
  if (!names_.insert(stored).second)
    throw Invalid("two results are named {}. Give each a name of its own.", stored);
  if (cases_.size() == kMaxCases) throw Invalid("a run may have {} cases at most.", kMaxCases);
  Case& added = cases_.emplace_back();
  added.result.set_name(stored);
  return added;
}

Case& Cases::AddNumbered(const std::string& name) {
  if (!names_.contains(name)) return Add(name);
  return Add(fmt::format("{} #{}", name, 2 + numbers_[name]++));
}

Unit Cases::UnitFor(const std::string& metric, const Unit& own) {
  const bool is_named = options_.units().contains(metric);
  const std::string* given = Setting(options_.units(), metric, own.name.empty());
  if (given == nullptr) return own;
  Unit unit = UnitOf(*given);
  if (own.name.empty()) {
    findings_.used_units.insert(is_named ? metric : "");
    if (unit.better == v1::BETTER_NONE) unit.better = own.better;
    return unit;
  }
  // "value" is the name of no metric whose unit gives it another.
  if (metric != "value" && !findings_.used_units.contains(metric) &&
      (unit.name != own.name || unit.scale != own.scale))
    throw Invalid("it has another unit for {0} than --unit {0}={1}. Leave the flag out.", metric,
                  *given);
  return own;
}

Unit Cases::GeneralUnit() const {
  const std::string* given = Setting(options_.units(), "value", true);
  return given == nullptr ? Unit() : UnitOf(*given);
}

void Cases::CompareWithGeneralUnit(const Unit& own, const std::string& source) {
  const Unit general = GeneralUnit();
  if (general.name.empty() || general.name != own.name) return;
  findings_.agrees_with_unit |= general.scale == own.scale;
  if (findings_.other_unit.empty())
    findings_.other_unit = fmt::format(R"("{}" in {})", Abridge(source, 100), file_name_);
}

bool Cases::HasDirection(const std::string& metric) const {
  return Setting(options_.better(), metric, true) != nullptr;
}

void Cases::SetDirection(const Unit& unit, v1::Metric& metric) {
  const std::string& name = metric.name();
  const bool is_named = options_.better().contains(name);
  const v1::Better* given = Setting(options_.better(), name, unit.better == v1::BETTER_NONE);
  metric.set_better(given != nullptr ? *given : unit.better);
  if (given != nullptr) findings_.used_directions.insert(is_named ? name : "");
  const bool is_time = metric.kind() == v1::METRIC_KIND_TIME;
  if (is_time && metric.better() == v1::BETTER_HIGHER)
    throw Invalid("its time is better lower. Leave out --better time=higher.");
  // Whoever names a metric's direction means it to count.
  if (!is_time && is_named) metric.set_kind(v1::METRIC_KIND_SIGNAL);
  const bool is_unknown = given == nullptr && unit.better == v1::BETTER_NONE &&
                          metric.kind() == v1::METRIC_KIND_SIGNAL && !unit.name.empty() &&
                          unit.name != "%" && !IsKnownUnit(unit.name);
  if (is_unknown && unknown_units_.insert(unit.name).second) {
    findings_.notices.push_back(fmt::format(
        R"(Warning: {} has the unknown unit "{}", so its {} cannot fail a gate without --better.)",
        file_name_, unit.name, name));
  }
}

void Cases::AddMetric(Reading& reading, v1::CaseResult& result) {
  const Unit unit = reading.is_settled && reading.unit.name.empty()
                        ? reading.unit
                        : UnitFor(reading.name, reading.unit);
  const bool is_time = reading.name == "time" && unit.name == "s";
  for (double& value : reading.values) value *= unit.scale;
  const bool is_duration = unit.name == "s" && reading.kind == v1::METRIC_KIND_SIGNAL;
  if (is_duration && std::ranges::count(reading.values, 0.0) > 0)
    reading.fault = "a time of zero is no measurement. If it was rounded, write more digits.";
  const std::size_t dropped = std::erase_if(reading.values, [&](double value) {
    return !(std::abs(value) < kLargest) || (is_duration && value == 0);
  });
  if (reading.values.empty()) {
    Warn(result, v1::Warning::KIND_SIGNAL,
         fmt::format("{} has no value, and is left out{}", reading.name,
                     reading.fault.empty() ? "." : ": " + Abridge(reading.fault, 300)));
    return;
  }
  if (dropped > 0) {
    Warn(result, v1::Warning::KIND_REPETITIONS,
         fmt::format("{} of the {} values of {} are {}not finite, and are left out.", dropped,
                     dropped + reading.values.size(), reading.name, is_duration ? "zero or " : ""));
  }
  if (is_time && std::ranges::min(reading.values) < 0)
    throw Invalid("{} has a negative time.", result.name());

  v1::Metric& metric = *result.add_metrics();
  metric.set_name(reading.name);
  metric.set_unit(unit.name);
  metric.set_kind(is_time ? v1::METRIC_KIND_TIME : reading.kind);
  SetDirection(unit, metric);
  analysis::Summarize(reading.values, metric);
  const double deviation = reading.deviation * unit.scale;
  if (reading.count >= 2 && reading.count < 4e9 && deviation >= 0 && deviation < kLargest)
    analysis::SetSummary(static_cast<std::uint32_t>(reading.count), deviation, metric);
}

v1::CaseResult Cases::Conclude(Case& item) {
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
