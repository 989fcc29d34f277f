// Runs, and what they were made from.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "storage/database.h"

namespace gpubench::storage {

// What lets a repeated submission be recognised.
struct Request {
  // Empty: it is never recognised.
  std::string id;
  std::string digest;
  std::int64_t run_id = 0;
};

// Stores a new run, and returns it with its id. `removed` are cases that only its baseline has.
v1::Run InsertRun(Database& db, v1::Run run, v1::RunSpec spec, const Request& request,
                  std::span<const v1::CaseResult> removed);

// A run that has ended, with all that belongs to it.
struct WholeRun {
  v1::Run run;
  v1::RunSpec spec;
  Request request;
  // Who sent the request, and owns its id.
  std::string sender;
  std::vector<v1::CaseResult> current;
  std::vector<v1::CaseResult> baseline;
  std::map<v1::Side, std::string> profiles;
};

// One of the posts that make a run.
struct Shard {
  std::string family;
  std::uint32_t number = 0;
  v1::GetRunResponse results;
};

// Stores all or none, and with them `shard` if there is one. Returns the runs with their ids; for a
// request that is known, the run that it made. Runs that already have ids, from another database,
// may name an earlier one among them as their baseline or as what they repeat. `admit` sees each
// run that will be returned, and may throw.
std::vector<v1::Run> InsertWholeRuns(Database& db, std::vector<WholeRun> runs,
                                     const Shard* shard = nullptr,
                                     const std::function<void(const v1::Run&)>& admit = {});

// The results of a family's shards, by their numbers.
std::map<std::uint32_t, v1::GetRunResponse> FindShards(Database& db, const std::string& family);

// A stored result of the run's own side that is to lose `best`, or else `best_of_variant`.
struct Overtaken {
  std::string name;
  bool of_variant = false;
};

// Replaces the run's state and progress, and in the same transaction adds these results to it.
void UpdateRun(Database& db, const v1::Run& run, std::span<const v1::CaseResult> current = {},
               std::span<const v1::CaseResult> baseline = {},
               std::span<const Overtaken> overtaken = {});

std::optional<Request> FindRequest(Database& db, const std::string& owner, const std::string& id);

std::optional<v1::Run> FindRun(Database& db, std::int64_t id);

// The spec that InsertRun() was given.
v1::RunSpec SpecOf(Database& db, std::int64_t run_id);
// Only its git context, which has the ancestors. Empty if the run is gone.
v1::GitContext GitOf(Database& db, std::int64_t run_id);

// What is unset does not narrow.
struct RunFilter {
  std::optional<std::string> owner;
  std::optional<std::string> project;
  std::optional<std::string> device_model;
  std::optional<v1::Mode> mode;
  // As in RunConfig. Unspecified and TIMER_DEVICE count as one.
  std::optional<v1::Timer> timer;
  std::optional<v1::Goal> goal;
  std::optional<v1::RunState> state;
  std::optional<std::string> commit_prefix;
  std::optional<std::string> branch;
  // With either of those two, only clean checkouts count, and with `branch` no pull request does,
  // unless this is set.
  bool any_checkout = false;
  std::map<std::string, std::string> labels;
  // Bounds of `created`, in microseconds since 1970. The second is excluded.
  std::optional<std::int64_t> since;
  std::optional<std::int64_t> until;
  // False leaves out the runs that measure another again.
  bool repeats = true;
  // Only those that come after this run in the list.
  std::optional<std::int64_t> before_id;
  // Lists them as they were stored, and not by their dates.
  bool by_id = false;
};

// Up to `limit` runs, newest first.
std::vector<v1::Run> FindRuns(Database& db, const RunFilter& filter, std::int64_t limit);

}  // namespace gpubench::storage
