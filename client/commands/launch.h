// Making a run and waiting for it, as `run`, `profile`, `asm` and others do.
#pragma once

#include <functional>
#include <string>
#include <variant>

#include "client/commands/presenter.h"
#include "client/commands/revisions.h"

namespace gpubench::client {

// Moves the baseline and the threshold, if any, from `presenter` into `spec`, so that they become
// the new run's own. For a git revision it uploads that revision's sources.
// `spec` must have its own sources.
void TakeBaseline(Connection& daemon, const SuiteChoice& suite, Presenter& presenter,
                  v1::RunSpec& spec);

// Gives `spec` the sources of the working tree or of --at, and then does as TakeBaseline().
void AddBothSides(Connection& daemon, const SuiteChoice& suite, Presenter& presenter,
                  v1::RunSpec& spec);

// Does `action`. If it fails because `spec` names as its baseline what is no run but a git
// revision, such as "main", the error also says how to write that.
void WithRevisionHint(const std::string& where, const v1::RunSpec& spec,
                      const std::function<void()>& action);

// A quiet run shows its progress only on a terminal.
enum class Quiet : std::uint8_t { kNo, kYes };

// Submits the run, and follows it to its end. Ctrl-C cancels it. An attached run gets no progress
// line, since its own process has the terminal.
v1::GetRunResponse SubmitAndFollow(Connection& daemon, const v1::RunSpec& spec,
                                   Quiet quiet = Quiet::kNo);

// For a command that prints something else than results. Submits and follows, with the hints for a
// wrong name. If the run does not finish, says so and gives the exit code in its place.
std::variant<v1::GetRunResponse, ExitCode> RunForTool(Connection& daemon, const std::string& where,
                                                      const v1::RunSpec& spec);

// As SubmitAndFollow(), and prints what came of it.
ExitCode RunToEnd(Connection& daemon, const v1::RunSpec& spec, const Presenter& presenter);

}  // namespace gpubench::client
