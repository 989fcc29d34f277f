// From the names that people give runs to the runs.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/result.pb.h"
#include "gpubench/v1/run.pb.h"
#include "proto/common/error.h"
#include "server/access/caller.h"
#include "storage/database.h"
#include "storage/runs.h"

namespace gpubench::records {

// As it is stored. Throws an Error with kNotFound that says what was looked for, and one with
// kPermissionDenied for a run that the caller may not see.
v1::Run ResolveRun(storage::Database& db, const access::Caller& caller, const v1::RunRef& ref);

struct ResolvedBaseline {
  v1::Run run;
  // Says which run was chosen, where the name does not; may be empty.
  std::string notice;
};

// Looks among the finished runs that are like `current`, whose id is 0 if it does not exist yet.
// `git` is the current run's, with its ancestors. Throws as ResolveRun() does.
ResolvedBaseline ResolveBaseline(storage::Database& db, const access::Caller& caller,
                                 const std::string& ref, const v1::Run& current,
                                 const v1::GitContext& git);

// For a `ref` that leads to a commit, whose `newest` run may be of one kernel, or of another
// benchmark: the newest of its runs that have the most of these cases. For any other ref, `newest`.
ResolvedBaseline FullestOfCommit(storage::Database& db, const std::string& ref,
                                 const v1::Run& newest, const v1::Run& current,
                                 const std::set<std::string>& names);

// The finished runs with the project, device model, mode and goal of `run`.
storage::RunFilter FinishedLike(const v1::Run& run);

// Whether `name` could be a pinned name, and so is no other sort of ref.
bool IsPinName(const std::string& name);

std::set<std::string> NamesOf(const std::vector<v1::CaseResult>& results);

// The notice for a baseline that was not found, and was allowed to be missing.
std::string NoBaseline(const Error& cause);

// Both throw an Error with kFailedPrecondition.
void RequireEnded(const v1::Run& run);
void RequireComparable(const v1::Run& baseline, const v1::Run& current, bool force);

}  // namespace gpubench::records
