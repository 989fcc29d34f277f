#include "storage/insert_results.h"

#include <map>

#include "gpubench/storage/values.pb.h"

namespace gpubench::storage {
namespace {

stored::Values ValuesOf(std::span<const v1::CaseResult> results) {
  stored::Values batch;
  std::map<std::string_view, std::uint32_t> places;
  for (const v1::CaseResult& result : results) {
    if (result.identical()) continue;
    for (const v1::Metric& metric : result.metrics()) {
      const auto [place, is_new] = places.try_emplace(metric.name(), places.size());
      if (is_new) batch.add_metric_names(metric.name());
      batch.add_cases(batch.case_names_size());
      batch.add_metrics(place->second);
      batch.add_values(metric.value());
    }
    if (result.metrics().empty()) continue;
    batch.add_case_names(result.name());
    batch.add_timers(result.timer());
  }
  return batch;
}

}  // namespace

void InsertResults(SQLite::Database& sql, std::int64_t run_id, v1::Side side,
                   std::span<const v1::CaseResult> results) {
  if (results.empty()) return;
  Query insert_case(sql, R"(
      INSERT INTO cases (run_id, side, position, name, status, case_result)
      VALUES (?, ?, ?, ?, ?, ?))");
  Query insert_samples(sql, "INSERT INTO samples (case_id, case_result) VALUES (?, ?)");
  Query insert_log(sql, "INSERT INTO logs (case_id, log) VALUES (?, ?)");
  const auto insert = [&](const v1::CaseResult& result) {
    insert_case.With(run_id, side, result.position(), result.name(), result.status(), result).Run();
    return sql.getLastInsertRowid();
  };
  for (const v1::CaseResult& result : results) {
    if (result.turns().empty() && result.log().empty()) {
      insert(result);
      continue;
    }
    v1::CaseResult rest = result;
    v1::CaseResult turns;
    turns.mutable_turns()->Swap(rest.mutable_turns());
    rest.clear_log();
    const std::int64_t id = insert(rest);
    if (!result.turns().empty()) insert_samples.With(id, turns).Run();
    if (!result.log().empty()) insert_log.With(id, result.log()).Run();
  }
  if (side != v1::SIDE_CURRENT) return;
  Query(sql, "INSERT INTO run_values (run_id, batch) VALUES (?, ?)")
      .With(run_id, ValuesOf(results))
      .Run();
}

}  // namespace gpubench::storage
