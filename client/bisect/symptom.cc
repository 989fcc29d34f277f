#include "client/bisect/symptom.h"

#include <algorithm>
#include <cmath>

#include "proto/common/words.h"

namespace gpubench::client {
namespace {

using Says = Reading::Says;

constexpr double kNegligibleShare = 0.1;
constexpr double kElsewhereShare = 1.0 / 3;

bool HasMoved(v1::Verdict verdict) {
  return verdict == v1::VERDICT_REGRESSED || verdict == v1::VERDICT_IMPROVED ||
         verdict == v1::VERDICT_CHANGED;
}

double SizeOf(const Symptom& symptom, double change) {
  return std::log1p(std::max(change, -1.0)) * (symptom.metric.delta() > 0 ? 1 : -1);
}

std::optional<double> SizeOf(const Symptom& symptom, const v1::MetricDiff& metric) {
  if (metric.baseline() <= 0 || metric.current() <= 0) return std::nullopt;
  return SizeOf(symptom, metric.change());
}

// The ends of its interval, as sizes. Both are its own size if it has none.
std::pair<double, double> BoundsOf(const Symptom& symptom, const v1::MetricDiff& metric) {
  const bool has = metric.has_interval();
  return std::minmax({SizeOf(symptom, has ? metric.interval().low() : metric.change()),
                      SizeOf(symptom, has ? metric.interval().high() : metric.change())});
}

// Any failure of code that builds may be another face of the same fault.
Says OfStatuses(const v1::CaseDiff& whole, const v1::CaseDiff& diff) {
  const bool breaks = whole.verdict() == v1::VERDICT_BROKEN;
  const v1::CaseStatus bad = breaks ? whole.current_status() : whole.baseline_status();
  const auto fails_running = [](v1::CaseStatus status) {
    return IsFailure(status) && status != v1::CASE_STATUS_COMPILE_ERROR;
  };
  for (const v1::CaseStatus status : {diff.baseline_status(), diff.current_status()}) {
    if (status != v1::CASE_STATUS_OK && status != bad &&
        !(fails_running(status) && fails_running(bad)))
      return Says::kNothing;
  }
  return diff.verdict() == whole.verdict() ? Says::kPresent : Says::kAbsent;
}

Says OfMetric(const Symptom& symptom, const Reading& reading, std::optional<double> expected) {
  const v1::MetricDiff& metric = reading.metric;
  if (!metric.has_delta()) return Says::kNothing;
  const bool has_sizes = reading.size && expected;
  const double wanted = std::abs(expected.value_or(0));
  if (HasMoved(metric.verdict())) {
    return has_sizes && std::abs(*reading.size) < kNegligibleShare * wanted ? Says::kAbsent
                                                                            : Says::kPresent;
  }
  const auto [low, high] = BoundsOf(symptom, metric);
  const bool is_absent = metric.verdict() == v1::VERDICT_UNCHANGED || metric.delta() == 0 ||
                         (has_sizes && std::max(-low, high) < kElsewhereShare * wanted);
  return is_absent ? Says::kAbsent : Says::kUnclear;
}

}  // namespace

std::vector<Symptom> SymptomsOf(const v1::CaseDiff& diff) {
  // A case that the older end lacks is `broken` too.
  if ((diff.verdict() == v1::VERDICT_BROKEN && diff.baseline_status() == v1::CASE_STATUS_OK) ||
      (diff.verdict() == v1::VERDICT_FIXED &&
       diff.baseline_status() != v1::CASE_STATUS_COMPILE_ERROR))
    return {{Symptom::Kind::kStatus, diff}};
  std::vector<Symptom> symptoms;
  if (diff.outputs_changed()) symptoms.push_back({Symptom::Kind::kOutputs, diff});
  const auto metric = std::ranges::find_if(diff.metrics(), [&](const v1::MetricDiff& one) {
    return one.verdict() == diff.verdict() && (one.gates() || one.kind() == v1::METRIC_KIND_SIGNAL);
  });
  if (HasMoved(diff.verdict()) && metric != diff.metrics().end() && metric->has_delta())
    symptoms.push_back({Symptom::Kind::kMetric, diff, *metric});
  return symptoms;
}

Reading Read(const Symptom& symptom, const v1::BisectStep& step, std::optional<double> expected) {
  const auto diff = std::ranges::find(step.cases(), symptom.whole.name(), &v1::CaseDiff::name);
  if (diff == step.cases().end()) return {};
  Reading reading{.run_id = step.run_id(), .diff = *diff};
  if (diff->identical()) {
    reading.says = Says::kAbsent;
  } else if (symptom.kind == Symptom::Kind::kStatus) {
    reading.says = OfStatuses(symptom.whole, *diff);
  } else if (diff->baseline_status() != v1::CASE_STATUS_OK ||
             diff->current_status() != v1::CASE_STATUS_OK) {
    reading.says = Says::kNothing;
  } else if (symptom.kind == Symptom::Kind::kOutputs) {
    reading.says = diff->outputs_changed() ? Says::kPresent : Says::kAbsent;
  } else {
    const auto metric =
        std::ranges::find(diff->metrics(), symptom.metric.name(), &v1::MetricDiff::name);
    if (metric != diff->metrics().end()) reading.metric = *metric;
    reading.size = SizeOf(symptom, reading.metric);
    reading.says = OfMetric(symptom, reading, expected);
  }
  return reading;
}

bool Explains(const Symptom& symptom, std::optional<double> size, std::optional<double> whole) {
  if (symptom.kind != Symptom::Kind::kMetric) return true;
  if (!size || !whole) return false;
  const double wanted = std::abs(*whole);
  return std::abs(*whole - *size) <=
         std::max(kNegligibleShare * wanted,
                  std::min(symptom.metric.threshold(), kElsewhereShare * wanted));
}

Share ShareOf(const Symptom& symptom, const v1::MetricDiff& part, const v1::MetricDiff& whole) {
  if (symptom.kind != Symptom::Kind::kMetric) return Share::kAll;
  if (part.delta() * whole.delta() < 0) return Share::kOpposite;
  // A fixed cost is another share of another time.
  if (std::abs(part.delta() - whole.delta()) <= kNegligibleShare * std::abs(whole.delta()))
    return Share::kAll;
  const std::optional<double> size = SizeOf(symptom, part);
  const std::optional<double> whole_size = SizeOf(symptom, whole);
  if (!size || !whole_size)
    return std::abs(part.delta()) < std::abs(whole.delta()) ? Share::kLess : Share::kMore;
  const auto [low, high] = BoundsOf(symptom, part);
  const auto [whole_low, whole_high] = BoundsOf(symptom, whole);
  if (Explains(symptom, size, whole_size) || (low <= whole_high && whole_low <= high))
    return Share::kAll;
  return std::abs(*size) < std::abs(*whole_size) ? Share::kLess : Share::kMore;
}

}  // namespace gpubench::client
