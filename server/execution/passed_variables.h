// RunSpec.environment: the variables that a caller passes on to a run.
#pragma once

#include <string>
#include <vector>

#include "server/suite/planner.h"

namespace gpubench::execution {

// As "NAME=value" entries, sorted. Throws an Error for a name that the daemon sets itself, and past
// the limits. No message has a value in it.
std::vector<std::string> PassedVariables(const v1::RunSpec& spec);

// Adds notices with their names, and about the cases that they do not reach.
void NotePassedVariables(const v1::RunSpec& spec, const suite::Plan& plan, v1::Run& run);

}  // namespace gpubench::execution
