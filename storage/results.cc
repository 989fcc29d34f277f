#include "storage/results.h"

#include "storage/query.h"

namespace gpubench::storage {
namespace {

const char* WhichOf(const ResultQuery& query) {
  if (query.name) return "AND name = ?";
  return query.order == ResultQuery::Order::kPlanned ? "AND position >= ? ORDER BY position"
                                                     : "ORDER BY id LIMIT -1 OFFSET ?";
}

}  // namespace

void RequireUnpruned(Database& db, std::int64_t run_id) {
  db.Read([&](SQLite::Database& sql) {
    if (Query(sql, "SELECT 1 FROM runs WHERE id = ?").With(run_id).Next()) return;
    throw Error(Code::kAborted, "Run {} was pruned while it was being read.", run_id);
  });
}

ResultPage FindResults(Database& db, const ResultQuery& query) {
  ResultPage page;
  db.Read([&](SQLite::Database& sql) {
    RequireUnpruned(db, query.run_id);
    Query ids(sql,
              fmt::format("SELECT id FROM cases WHERE run_id = ? AND side = ? {}", WhichOf(query))
                  .c_str());
    Query cases(sql, "SELECT case_result, length(case_result) FROM cases WHERE id = ?");
    Query samples(sql, "SELECT case_result FROM samples WHERE case_id = ?");
    Query logs(sql, "SELECT log FROM logs WHERE case_id = ?");
    std::size_t bytes = 0;
    query.name ? ids.With(query.run_id, query.side, *query.name)
               : ids.With(query.run_id, query.side, query.from);
    while (ids.Next()) {
      page.more = page.results.size() >= query.most || bytes > query.most_bytes;
      if (page.more) break;
      const std::int64_t id = ids.Int(0);
      cases.With(id).Next();
      v1::CaseResult& result = page.results.emplace_back(cases.Parse<v1::CaseResult>(0));
      if (query.samples && samples.With(id).Next())
        result.MergeFrom(samples.Parse<v1::CaseResult>(0));
      if (query.logs && logs.With(id).Next()) result.set_log(logs.Text(0));
      bytes += query.samples || query.logs ? result.ByteSizeLong() : cases.Int(1);
    }
  });
  return page;
}

std::vector<ListedResult> ListResults(Database& db, std::int64_t run_id, v1::Side side) {
  std::vector<ListedResult> listed;
  db.Read([&](SQLite::Database& sql) {
    RequireUnpruned(db, run_id);
    Query select(
        sql, "SELECT name, status, id FROM cases WHERE run_id = ? AND side = ? ORDER BY position");
    for (select.With(run_id, side); select.Next();)
      listed.push_back({select.Text(0), static_cast<v1::CaseStatus>(select.Int(1)), select.Int(2)});
  });
  return listed;
}

void InSnapshot(Database& db, const std::function<void(const ResultReader&)>& action) {
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT case_result FROM cases WHERE id = ?");
    action([&](std::int64_t id) {
      select.With(id).Next();
      return select.Parse<v1::CaseResult>(0);
    });
  });
}

std::vector<stored::Values> FindValues(Database& db, std::int64_t run_id) {
  std::vector<stored::Values> batches;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT batch FROM run_values WHERE run_id = ?");
    for (select.With(run_id); select.Next();) batches.push_back(select.Parse<stored::Values>(0));
  });
  return batches;
}

std::vector<std::string> FindCaseNames(Database& db, const std::string& glob,
                                       const std::optional<std::string>& project, int limit) {
  std::vector<std::string> names;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, R"(
        SELECT DISTINCT name FROM cases JOIN runs ON runs.id = run_id
        WHERE name GLOB ?1 AND side = ?2 AND status = ?3 AND state = ?4 AND repeat_of = 0
          AND (?5 IS NULL OR project = ?5) AND goal != ?7
        ORDER BY name LIMIT ?6)");
    select.With(glob, v1::SIDE_CURRENT, v1::CASE_STATUS_OK, v1::RUN_STATE_FINISHED, project, limit,
                v1::GOAL_TUNE);
    while (select.Next()) names.push_back(select.Text(0));
  });
  return names;
}

void VisitCase(Database& db, const std::string& name, const std::optional<std::string>& project,
               const std::function<bool(Observation&)>& visit) {
  db.Read([&](SQLite::Database& sql) {
    // CROSS walks the runs by date. Otherwise all of the case's results would be read and sorted.
    Query select(sql, R"(
        SELECT run_id, run, cases.id FROM runs CROSS JOIN cases ON runs.id = run_id
        WHERE name = ?1 AND side = ?2 AND status = ?3 AND state = ?4 AND repeat_of = 0
          AND (?5 IS NULL OR project = ?5) AND goal != ?6
        ORDER BY created DESC, runs.id DESC)");
    Query cases(sql, "SELECT case_result FROM cases WHERE id = ?");
    select.With(name, v1::SIDE_CURRENT, v1::CASE_STATUS_OK, v1::RUN_STATE_FINISHED, project,
                v1::GOAL_TUNE);
    while (select.Next()) {
      Observation observation{.run = select.Parse<v1::Run>(1)};
      observation.run.set_id(select.Int(0));
      cases.With(select.Int(2)).Next();
      auto result = cases.Parse<v1::CaseResult>(0);
      observation.metrics.Swap(result.mutable_metrics());
      observation.timer = result.timer();
      if (!visit(observation)) return;
    }
  });
}

}  // namespace gpubench::storage
