// The stored source files, as far as uploading and pruning must know of each other.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "proto/common/units.h"
#include "storage/files.h"

namespace gpubench::runs {

// A file that was just uploaded or asked about belongs to no run yet, but is about to. Thread-safe.
class FileStore {
 public:
  explicit FileStore(storage::Database& db) : db_(db) {}

  void Put(const storage::Contents& contents);

  // The sizes of those of `digests` that are stored.
  std::map<std::string, std::uint64_t> Sizes(const std::vector<std::string>& digests);

  // Counts those of `unused` that neither method has met within `grace`, and with `remove` deletes
  // them.
  std::size_t Drop(std::set<std::string> unused, Seconds grace, bool remove);

 private:
  using Clock = std::chrono::steady_clock;

  storage::Database& db_;
  std::mutex mutex_;
  std::map<std::string, Clock::time_point> wanted_;
};

}  // namespace gpubench::runs
