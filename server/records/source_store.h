// The stored files of suites, the catalog's among them, and the limits on a suite.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/suite.pb.h"
#include "proto/common/mutex.h"
#include "proto/common/units.h"
#include "server/common/content.h"
#include "storage/files.h"

namespace gpubench::records {

constexpr std::uint64_t kMaxSuiteBytes = std::uint64_t{1} << 30;

// Both throw an Error with kInvalidArgument.
void CheckDigest(const std::string& digest);
void CheckFileCount(int files);

// Thread-safe.
class SourceStore {
 public:
  // Stores every file under `catalog`, where each gpubench.toml is a built-in suite.
  SourceStore(storage::Database& db, const std::filesystem::path& catalog);

  // It must not outlive this store. It throws for a file that is damaged, which then counts as
  // missing.
  ContentReader reader() const;

  // `sources`, or the catalog if it names no suite. Throws Error unless every path is safe, every
  // file is stored, and the whole is within the limits.
  v1::Sources Checked(const v1::Sources& sources);

  void Put(const storage::Contents& contents);

  // The sizes of those of `digests` that are stored.
  std::map<std::string, std::uint64_t> Sizes(const std::vector<std::string>& digests);

  // Counts those of `unused` that may go, and with `remove` deletes them. The catalog's files stay.
  // So does a file that was put or asked about within `grace`, since a run is about to use it.
  std::size_t Drop(std::set<std::string> unused, Seconds grace, bool remove);

 private:
  using Clock = std::chrono::steady_clock;

  storage::Database& db_;
  const std::filesystem::path catalog_folder_;
  const v1::Sources catalog_;
  Mutex mutex_;
  std::map<std::string, Clock::time_point> wanted_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpubench::records
