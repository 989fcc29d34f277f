// Making a run and waiting for it, as `run`, `profile` and `diff --remeasure` do.
#pragma once

#include <functional>
#include <string>

#include "client/commands/presenter.h"

namespace gpubench::client {

// As AddSources(), but with the suite as a git revision has it. The run gets that commit, and no
// branch.
void AddSourcesAt(Connection& daemon, const std::string& where, const std::string& revision,
                  v1::RunSpec& spec);

// Moves the baseline and the threshold, if any, from `presenter` into `spec`, so that they become
// the new run's own. For a git revision it uploads the suite that -s names as `where`, as that
// revision has it. `commit` is that of the run's own sources, unless they are the working tree's.
void TakeBaseline(Connection& daemon, const std::string& where, Presenter& presenter,
                  v1::RunSpec& spec, const std::string& commit = "");

// Does `action`. If it fails because `spec` names as its baseline what is no run but a git
// revision, such as "main", the error also says how to write that.
void WithRevisionHint(const std::string& where, const v1::RunSpec& spec,
                      const std::function<void()>& action);

// Submits the run, and follows it to its end. Ctrl-C cancels it. An attached run gets no progress
// line, since its own process has the terminal.
v1::GetRunResponse SubmitAndFollow(Connection& daemon, const v1::RunSpec& spec);

// Likewise, and prints what came of it.
ExitCode RunToEnd(Connection& daemon, const v1::RunSpec& spec, const Presenter& presenter);

}  // namespace gpubench::client
