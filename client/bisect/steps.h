// How a bisection asks for a paired run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/bisect.pb.h"

namespace gpubench::client {

struct StepRequest {
  std::string baseline;
  std::string current;
  // Empty: all that the user has selected.
  std::vector<std::string> cases = {};
  // Each level triples the time for a case.
  int effort = 0;
  std::optional<double> threshold = {};
  // Whether it is to confirm a culprit, and so must be a new measurement.
  bool confirms = false;
};

inline constexpr int kMostEffort = 3;

// Makes the run, and fills in all of the step but its two commits.
using Measure = std::function<v1::BisectStep(const StepRequest&)>;

}  // namespace gpubench::client
