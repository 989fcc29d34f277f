#include "storage/drains.h"

#include "storage/query.h"

namespace gpubench::storage {

void PutDrain(Database& db, const std::string& device, const std::optional<std::string>& reason) {
  db.Write([&](SQLite::Database& sql) {
    Query(sql, "DELETE FROM drains WHERE device = ?").With(device).Run();
    if (reason)
      Query(sql, "INSERT INTO drains (device, reason) VALUES (?, ?)").With(device, *reason).Run();
  });
}

std::map<std::string, std::string> FindDrains(Database& db) {
  std::map<std::string, std::string> drains;
  db.Read([&](SQLite::Database& sql) {
    for (Query select(sql, "SELECT device, reason FROM drains"); select.Next();)
      drains[select.Text(0)] = select.Text(1);
  });
  return drains;
}

}  // namespace gpubench::storage
