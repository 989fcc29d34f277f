// The devices that an admin has drained.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "storage/database.h"

namespace gpubench::storage {

// With no reason, the device is no longer drained.
void PutDrain(Database& db, const std::string& device, const std::optional<std::string>& reason);

// The reasons, by device.
std::map<std::string, std::string> FindDrains(Database& db);

}  // namespace gpubench::storage
