// A search as charts: the best so far against the trials, and the metric against each axis.
#pragma once

#include <vector>

#include "gpubench/v1/tune.pb.h"
#include "server/web/chart.h"

namespace gpubench::web {

// `results` are the run's, in their order. Empty if none of the search's has its metric.
std::vector<Chart> SearchCharts(const v1::Search& search,
                                const std::vector<v1::CaseResult>& results);

}  // namespace gpubench::web
