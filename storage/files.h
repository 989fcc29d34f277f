// The contents of suites' files, by digest.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/database.h"

namespace gpubench::storage {

// Contents by their digests, which the caller has verified.
using Contents = std::map<std::string, std::string>;

// Stores all or none. A content that is already there stays as it is, unless it is damaged.
void PutFiles(Database& db, const Contents& contents);

// Gives the file a size of -1, until PutFiles() replaces it.
void MarkDamaged(Database& db, const std::string& digest);

std::optional<std::string> FindFile(Database& db, const std::string& digest);

// The sizes of those of `digests` that are stored, and not marked as damaged.
std::map<std::string, std::uint64_t> FileSizes(Database& db,
                                               const std::vector<std::string>& digests);

}  // namespace gpubench::storage
