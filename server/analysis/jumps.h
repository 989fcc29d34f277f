// Jumps: changes that a machine makes for a run or two, and that go away again. A case's own
// history has too few to learn from, so they are learned from all of a project's cases.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/analysis/statistics.h"

namespace gpubench::analysis {

// A case's earlier values, oldest first, by the metric's name. A run that lacks the case has NaN,
// so that an index means the same run in every case.
using CaseHistory = std::map<std::string, std::vector<double>>;
// By the case's name.
using History = std::unordered_map<std::string, CaseHistory>;

std::vector<double> WithoutGaps(Values series);

// The factor, above 1, up to which that metric jumps. 1 if it has not done so in three runs.
double LargestJump(const History& history, const std::string& metric);

// The series, which has no gaps, as it would be without its jumps of up to `factor`.
std::vector<double> WithoutJumps(double factor, Values series);

// Whether jumps of up to `factor` could explain the change from `baseline` to `current`. `history`
// is the case's own, and may be empty.
bool CouldBeJump(double factor, Values history, double baseline, double current);

}  // namespace gpubench::analysis
