// Deleting what is old, and what only that needed.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "storage/database.h"

namespace gpubench::storage {

struct OldRuns {
  std::vector<std::int64_t> doomed;
  // Pinned, or needed for the diff of a run that is newer, pinned or still going.
  std::size_t spared = 0;
};

// The ended runs that were created before that microsecond since 1970.
OldRuns FindOldRuns(Database& db, std::int64_t before);

// Deletes a run with all its results, unless it has come to be spared meanwhile.
bool DeleteOldRun(Database& db, std::int64_t id, std::int64_t before);

void DeleteOldShards(Database& db, std::int64_t before);

// The digests of the files that no run has, other than those of `ignored`.
std::set<std::string> FindUnusedFiles(Database& db, const std::set<std::int64_t>& ignored);

// Also deletes the lists of files that no run has.
void DeleteFiles(Database& db, const std::set<std::string>& digests);

}  // namespace gpubench::storage
