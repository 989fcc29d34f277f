#include "storage/names.h"

#include "storage/query.h"

namespace gpubench::storage {

v1::Pin MovePin(Database& db, v1::Pin pin) {
  db.Write([&](SQLite::Database& sql) {
    if (pin.run_id() != 0 &&
        !Query(sql, "SELECT 1 FROM runs WHERE id = ?").With(pin.run_id()).Next())
      throw Error(Code::kNotFound, "Run {} has just been pruned.", pin.run_id());
    Query last(sql,
               "SELECT run_id FROM pins WHERE project = ? AND device_model = ? AND name = ? ORDER "
               "BY id DESC");
    if (last.With(pin.project(), pin.device_model(), pin.name()).Next())
      pin.set_previous_run_id(last.Int(0));
    Query(sql, "INSERT INTO pins (project, device_model, name, run_id, pin) VALUES (?, ?, ?, ?, ?)")
        .With(pin.project(), pin.device_model(), pin.name(), pin.run_id(), pin)
        .Run();
  });
  return pin;
}

std::vector<v1::Pin> FindPins(Database& db, const std::optional<std::string>& project) {
  std::vector<v1::Pin> pins;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, R"(
        SELECT pin FROM pins
        WHERE id IN (SELECT max(id) FROM pins GROUP BY project, device_model, name)
          AND run_id != 0 AND (?1 IS NULL OR project = ?1)
        ORDER BY project, name, device_model)");
    for (select.With(project); select.Next();) pins.push_back(select.Parse<v1::Pin>(0));
  });
  return pins;
}

std::vector<v1::Pin> FindPinMoves(Database& db, const std::optional<std::string>& project,
                                  int limit) {
  std::vector<v1::Pin> moves;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql,
                 "SELECT pin FROM pins WHERE ?1 IS NULL OR project = ?1 ORDER BY id DESC LIMIT ?2");
    for (select.With(project, limit); select.Next();) moves.push_back(select.Parse<v1::Pin>(0));
  });
  return moves;
}

void PutAlias(Database& db, const std::string& project, const v1::Alias& alias) {
  db.Write([&](SQLite::Database& sql) {
    Query(sql, "INSERT OR REPLACE INTO aliases (project, old_name, new_name) VALUES (?, ?, ?)")
        .With(project, alias.old_name(), alias.new_name())
        .Run();
  });
}

bool RemoveAlias(Database& db, const std::string& project, const std::string& old_name) {
  int removed = 0;
  db.Write([&](SQLite::Database& sql) {
    removed = Query(sql, "DELETE FROM aliases WHERE project = ? AND old_name = ?")
                  .With(project, old_name)
                  .Run();
  });
  return removed > 0;
}

std::vector<v1::Alias> FindAliases(Database& db, const std::string& project) {
  std::vector<v1::Alias> aliases;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT old_name, new_name FROM aliases WHERE project = ? ORDER BY old_name");
    for (select.With(project); select.Next();) {
      v1::Alias& alias = aliases.emplace_back();
      alias.set_old_name(select.Text(0));
      alias.set_new_name(select.Text(1));
    }
  });
  return aliases;
}

}  // namespace gpubench::storage
