// The reports of runs that profile.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gpubench/v1/result.pb.h"
#include "storage/database.h"

namespace gpubench::storage {

// Replaces any report that the run has for that side.
void PutProfile(Database& db, std::int64_t run_id, v1::Side side, const std::string& report);

std::optional<std::string> FindProfile(Database& db, std::int64_t run_id, v1::Side side);

}  // namespace gpubench::storage
