// Runs, and what they were made from.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpubench/v1/result.pb.h"
#include "gpubench/v1/run.pb.h"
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

// Replaces the run's state and progress, and in the same transaction adds these results to it.
void UpdateRun(Database& db, const v1::Run& run, std::span<const v1::CaseResult> current = {},
               std::span<const v1::CaseResult> baseline = {});

std::optional<Request> FindRequest(Database& db, const std::string& owner, const std::string& id);

std::optional<v1::Run> FindRun(Database& db, std::int64_t id);

// The spec that InsertRun() was given.
v1::RunSpec SpecOf(Database& db, std::int64_t run_id);

// What is unset does not narrow.
struct RunFilter {
  std::optional<std::string> owner;
  std::optional<std::string> project;
  std::optional<std::string> device_model;
  std::optional<v1::Mode> mode;
  std::optional<v1::Goal> goal;
  std::optional<v1::RunState> state;
  // These two keep only clean checkouts.
  std::optional<std::string> commit_prefix;
  std::optional<std::string> branch;
  // False leaves out the runs that measure another again.
  bool repeats = true;
  std::int64_t before_id = std::numeric_limits<std::int64_t>::max();
};

// Up to `limit` runs, newest first.
std::vector<v1::Run> FindRuns(Database& db, const RunFilter& filter, std::int64_t limit);

}  // namespace gpubench::storage
