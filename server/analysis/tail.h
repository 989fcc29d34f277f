// Tells the slow launches that are a case's own work from the machine's disturbances.
#pragma once

#include <cstddef>

#include "server/analysis/statistics.h"

namespace gpubench::analysis {

// By what factor slow launches raise the mean of `samples`, in the quarter of them where they do so
// least, over `typical`. The samples are in the order in which they were taken. 1 for too few.
double SteadyTail(Values samples, double typical);

// Whether a case's factor adds half or more to its time, beyond what the machine adds to its
// reference's. A case without a timed reference passes 1 for that.
bool IsOwnTail(double factor, double references_factor);

// How many samples a round needs to have about three slow launches.
std::size_t SamplesToHoldTail(Values samples);

}  // namespace gpubench::analysis
