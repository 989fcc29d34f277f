#include "storage/profiles.h"

#include "storage/query.h"

namespace gpubench::storage {

void PutProfile(Database& db, std::int64_t run_id, v1::Side side, const std::string& report) {
  db.Write([&](SQLite::Database& sql) {
    Query(sql, "INSERT OR REPLACE INTO profiles (run_id, side, report) VALUES (?, ?, ?)")
        .With(run_id, side, Bytes{report})
        .Run();
  });
}

std::optional<std::string> FindProfile(Database& db, std::int64_t run_id, v1::Side side) {
  std::optional<std::string> report;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT report FROM profiles WHERE run_id = ? AND side = ?");
    if (select.With(run_id, side).Next()) report = select.Text(0);
  });
  return report;
}

}  // namespace gpubench::storage
