// What a diff says in words, wherever it is shown.
#pragma once

#include <limits>
#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"

namespace gpubench {

// "run 12 · attention · NVIDIA H100 · cold".
std::string DescribeSide(const v1::Run& run);
std::string DescribeBaseline(const v1::DiffSummary& summary);

// What the verdicts on time rest on, gathered from one case after another.
class TimeEvidence {
 public:
  void Add(const v1::CaseDiff& diff);
  // Empty if no times were compared.
  std::string Describe(const v1::DiffSummary& summary) const;

 private:
  std::set<std::string> kinds_;
  double least_threshold_ = std::numeric_limits<double>::max();
  double most_threshold_ = 0;
};

std::string DescribeEvidence(const v1::DiffRunsResponse& response);

// "3 cases: 1 regressed, 2 unchanged."
std::string DescribeCounts(const v1::DiffSummary& summary);
std::string DescribeMeanChange(const v1::DiffSummary& summary);

// The diff's own, and then those of the current run.
std::vector<std::string> NoticesOf(const v1::DiffSummary& summary);

// Time and signals always show, the rest when it may explain something. Throughput and speedup
// only repeat what time says.
bool IsShown(const v1::MetricDiff& metric);

// "registers: 24 to 40", "LDG.128: 4 to 0" and so on, with what matters most first. Empty where
// nothing of the kind is known to differ.
std::vector<std::string> DescribeCodeChanges(const v1::CaseDiff& diff);

}  // namespace gpubench
