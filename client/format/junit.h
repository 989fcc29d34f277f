// JUnit XML, in which each case is a test. It is well-formed whatever the texts hold.
#pragma once

#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"

namespace gpubench::client {

// A failed case fails. So does a further test, "run", if the run has not finished.
std::string ResultsJunit(const v1::GetRunResponse& response);

// A case fails if the gate fails on it. So does a further test, "gate", if the gate fails though no
// case does.
std::string DiffJunit(const v1::DiffRunsResponse& response, bool strict,
                      const std::vector<std::string>& notices);

}  // namespace gpubench::client
