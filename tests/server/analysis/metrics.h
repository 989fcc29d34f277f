// Metrics and results made of given numbers.
#pragma once

#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "proto/common/words.h"
#include "server/analysis/rounds.h"
#include "tests/support.h"

namespace gpubench::analysis {

using Series = std::vector<double>;

inline v1::Metric Time(const Series& rounds) {
  v1::Metric metric;
  metric.set_name("time");
  metric.set_kind(v1::METRIC_KIND_TIME);
  metric.set_better(v1::BETTER_LOWER);
  Summarize(rounds, metric);
  return metric;
}

// Ten rounds around `value`, a thousandth of it apart.
inline v1::Metric SteadyTime(double value) {
  Series rounds(10);
  for (int i = 0; i < 10; ++i) rounds[i] = value * (i % 2 == 0 ? 1.0005 : 0.9995);
  return Time(rounds);
}

inline v1::CaseResult OkCase(const std::string& name, const std::vector<v1::Metric>& metrics) {
  v1::CaseResult result;
  result.set_name(name);
  result.set_status(v1::CASE_STATUS_OK);
  result.mutable_metrics()->Add(metrics.begin(), metrics.end());
  return result;
}

using Cases = std::vector<v1::CaseResult>;

inline v1::CaseResult Timed(const std::string& name, double time) {
  return OkCase(name, {SteadyTime(time)});
}

inline v1::CaseResult Ended(const std::string& name, const std::string& status) {
  return Parse<v1::CaseResult>(fmt::format("name: '{}' status: CASE_STATUS_{}", name, status));
}

inline v1::CaseResult With(v1::CaseResult result, const std::string& text) {
  result.MergeFrom(Parse<v1::CaseResult>(text));
  return result;
}

inline std::vector<std::string> Verdicts(const v1::DiffRunsResponse& diff) {
  std::vector<std::string> verdicts;
  for (const v1::CaseDiff& item : diff.cases()) {
    verdicts.push_back(item.name() + " " + Word(item.verdict()));
  }
  return verdicts;
}

}  // namespace gpubench::analysis
