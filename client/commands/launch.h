// Making a run and waiting for it, as `run` and `diff --remeasure` do.
#pragma once

#include <string>

#include "client/commands/presenter.h"

namespace gpubench::client {

// Moves the baseline and the threshold, if any, from `presenter` into `spec`, so that they become
// the new run's own. For a git revision it uploads the suite that -s names as `where`, as that
// revision has it.
void TakeBaseline(Connection& daemon, const std::string& where, Presenter& presenter,
                  v1::RunSpec& spec);

// Submits the run, follows it and prints what came of it. Ctrl-C cancels it.
ExitCode RunToEnd(Connection& daemon, const v1::RunSpec& spec, const Presenter& presenter);

}  // namespace gpubench::client
