// Reading the results that UpdateRun() has stored.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/storage/values.pb.h"
#include "gpubench/v1/result.pb.h"
#include "gpubench/v1/run.pb.h"
#include "storage/database.h"

namespace gpubench::storage {

struct ResultQuery {
  enum class Order : std::uint8_t { kPlanned, kStored };

  std::int64_t run_id = 0;
  v1::Side side = v1::SIDE_CURRENT;
  Order order = Order::kPlanned;
  // Only the case of this name, whatever `order` and `from` say.
  std::optional<std::string> name = {};
  // The first to give: a position in the plan, or how many were stored before it.
  std::int64_t from = 0;
  std::size_t most = std::numeric_limits<std::size_t>::max();
  // The list ends with the result that takes it past this size.
  std::size_t most_bytes = std::numeric_limits<std::size_t>::max();
  bool logs = false;
  bool samples = false;
};

struct ResultPage {
  std::vector<v1::CaseResult> results;
  // Whether a limit cut it short.
  bool more = false;
};

// For a run that the caller has found before. Throws an Error with kAborted if it is gone, since it
// must not read as a run without cases.
void RequireUnpruned(Database& db, std::int64_t run_id);

// Throws as RequireUnpruned() does.
ResultPage FindResults(Database& db, const ResultQuery& query);

struct ListedResult {
  std::string name;
  v1::CaseStatus status;
  std::int64_t id;
};

// In the order of the plan. Throws as RequireUnpruned() does.
std::vector<ListedResult> ListResults(Database& db, std::int64_t run_id, v1::Side side);

// Gives the result that has a ListedResult's id, without its log and samples.
using ResultReader = std::function<v1::CaseResult(std::int64_t id)>;

// Whatever `action` reads of `db` is of one moment, as in Database::Read().
void InSnapshot(Database& db, const std::function<void(const ResultReader&)>& action);

// Of those of the run's own cases that have any.
std::vector<stored::Values> FindValues(Database& db, std::int64_t run_id);

// Up to `limit` names that fit the SQLite `glob`, of cases that were ok in a finished run.
std::vector<std::string> FindCaseNames(Database& db, const std::string& glob,
                                       const std::optional<std::string>& project, int limit);

// One case's metrics in one run.
struct Observation {
  v1::Run run;
  google::protobuf::RepeatedPtrField<v1::Metric> metrics;
  v1::Timer timer = v1::TIMER_UNSPECIFIED;
};

// Calls `visit` for each finished run in which the case was ok, newest first, until it is false.
// Repeats are left out, here and in FindCaseNames().
void VisitCase(Database& db, const std::string& name, const std::optional<std::string>& project,
               const std::function<bool(Observation&)>& visit);

}  // namespace gpubench::storage
