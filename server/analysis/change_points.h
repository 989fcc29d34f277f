// The lasting steps in a metric's history.
#pragma once

#include <vector>

#include "gpubench/v1/history.pb.h"
#include "server/analysis/statistics.h"

namespace gpubench::analysis {

// Finds the steps in `series` that hold for at least two points, stand out from its noise and are
// larger than the fraction `threshold`. Oldest first.
std::vector<v1::ChangePoint> FindChangePoints(Values series, double threshold, v1::Better better);

}  // namespace gpubench::analysis
