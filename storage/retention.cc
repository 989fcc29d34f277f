#include "storage/retention.h"

#include "gpubench/v1/run.pb.h"
#include "storage/query.h"

namespace gpubench::storage {
namespace {

// Gives each old run's id, and whether it is spared. A search is, since its winners may still
// serve.
constexpr const char* kOldRuns = R"(
    WITH pinned AS (SELECT run_id FROM pins
                    WHERE id IN (SELECT max(id) FROM pins GROUP BY project, device_model, name))
    SELECT id, id IN pinned OR goal = ?6 OR EXISTS (
        SELECT 1 FROM runs user
        WHERE user.baseline = runs.id
          AND (user.created >= ?1 OR user.state IN (?2, ?3) OR user.id IN pinned))
    FROM runs
    WHERE created < ?1 AND state NOT IN (?2, ?3) AND id BETWEEN ?4 AND ?5)";

}  // namespace

OldRuns FindOldRuns(Database& db, std::int64_t before) {
  OldRuns old;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, kOldRuns);
    select.With(before, v1::RUN_STATE_QUEUED, v1::RUN_STATE_RUNNING, 0, INT64_MAX, v1::GOAL_TUNE);
    while (select.Next()) {
      if (select.Int(1) == 0) old.doomed.push_back(select.Int(0));
      old.spared += select.Int(1);
    }
  });
  return old;
}

bool DeleteOldRun(Database& db, std::int64_t id, std::int64_t before) {
  bool doomed = false;
  db.Write([&](SQLite::Database& sql) {
    Query select(sql, kOldRuns);
    doomed = select.With(before, v1::RUN_STATE_QUEUED, v1::RUN_STATE_RUNNING, id, id, v1::GOAL_TUNE)
                 .Next() &&
             select.Int(1) == 0;
    if (doomed) Query(sql, "DELETE FROM runs WHERE id = ?").With(id).Run();
  });
  return doomed;
}

void DeleteOldShards(Database& db, std::int64_t before) {
  db.Write([&](SQLite::Database& sql) {
    Query(sql, R"(
        DELETE FROM shards WHERE family IN (
            SELECT family FROM shards GROUP BY family HAVING max(posted) < ? / 1000000))")
        .With(before)
        .Run();
  });
}

std::set<std::string> FindUnusedFiles(Database& db, const std::set<std::int64_t>& ignored) {
  std::set<std::string> unused;
  db.Read([&](SQLite::Database& sql) {
    for (Query files(sql, "SELECT digest FROM files"); files.Next();) unused.insert(files.Text(0));
    std::set<std::string> lists;
    for (Query specs(sql, "SELECT run_id, sources, baseline_sources FROM specs"); specs.Next();) {
      if (!ignored.contains(specs.Int(0))) lists.insert({specs.Text(1), specs.Text(2)});
    }
    Query select(sql, "SELECT sources FROM sources WHERE digest = ?");
    for (const std::string& list : lists) {
      if (!select.With(list).Next()) continue;
      const auto sources = select.Parse<v1::Sources>(0);
      for (const v1::File& file : sources.files()) unused.erase(file.digest());
    }
  });
  return unused;
}

void DeleteFiles(Database& db, const std::set<std::string>& digests) {
  db.Write([&](SQLite::Database& sql) {
    sql.exec(R"(
        DELETE FROM sources WHERE NOT EXISTS (
            SELECT 1 FROM specs WHERE specs.sources = digest OR baseline_sources = digest))");
    Query remove(sql, "DELETE FROM files WHERE digest = ?");
    for (const std::string& digest : digests) remove.With(digest).Run();
  });
}

}  // namespace gpubench::storage
