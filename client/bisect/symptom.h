// What has happened to a case between the two ends, and whether a step shows the same.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/bisect.pb.h"

namespace gpubench::client {

struct Symptom {
  enum class Kind : std::uint8_t { kMetric, kStatus, kOutputs };

  Kind kind;
  // Between the ends.
  v1::CaseDiff whole;
  // Only for kMetric.
  v1::MetricDiff metric = {};
};

// None if the case has not changed, or does not build at the older end.
std::vector<Symptom> SymptomsOf(const v1::CaseDiff& diff);

// What one step says of one symptom.
struct Reading {
  enum class Says : std::uint8_t {
    // A side does not build, or fails in a way that hides the symptom.
    kNothing,
    kUnclear,
    kAbsent,
    kPresent,
  };

  Says says = Says::kNothing;
  // How far the metric has moved in the symptom's direction, as a logarithm, so that the sizes of
  // successive changes add up. A change the other way is present too, and is negative. Unset where
  // that has no meaning.
  std::optional<double> size = {};
  std::int64_t run_id = 0;
  v1::CaseDiff diff = {};
  v1::MetricDiff metric = {};
};

// `expected` is the size of the change that is looked for. Less than a tenth of that is passed
// over, and an interval that ends below a third shows that the change is elsewhere.
Reading Read(const Symptom& symptom, const v1::BisectStep& step, std::optional<double> expected);

// Whether a change of this size leaves too little of `whole` to be looked for, either way.
bool Explains(const Symptom& symptom, std::optional<double> size, std::optional<double> whole);

// How much of a change another one accounts for, where noise is given the benefit of the doubt.
enum class Share : std::uint8_t { kOpposite, kLess, kAll, kMore };
Share ShareOf(const Symptom& symptom, const v1::MetricDiff& part, const v1::MetricDiff& whole);

}  // namespace gpubench::client
