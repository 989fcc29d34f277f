// Pinned names of runs, and aliases of cases.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/history.pb.h"
#include "storage/database.h"

namespace gpubench::storage {

// Records a move, and returns it with its `previous_run_id`.
v1::Pin MovePin(Database& db, v1::Pin pin);

// The names that stand, by project and name.
std::vector<v1::Pin> FindPins(Database& db, const std::optional<std::string>& project);

// Up to `limit` moves, newest first.
std::vector<v1::Pin> FindPinMoves(Database& db, const std::optional<std::string>& project,
                                  int limit);

// Replaces any alias of that old name.
void PutAlias(Database& db, const std::string& project, const v1::Alias& alias);

// False if there was none.
bool RemoveAlias(Database& db, const std::string& project, const std::string& old_name);

std::vector<v1::Alias> FindAliases(Database& db, const std::string& project);

}  // namespace gpubench::storage
