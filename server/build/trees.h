// The folders in which commands are built and Python keeps its caches. They last from run to run,
// so that a rebuild is incremental.
#pragma once

#include <filesystem>
#include <string>

#include "proto/common/file.h"
#include "proto/common/mutex.h"

namespace gpubench::build {

// A folder that nothing else uses while this lives.
struct Tree {
  std::filesystem::path folder;
  Fd lock;
};

// Thread-safe.
class Trees {
 public:
  explicit Trees(const std::filesystem::path& root) : root_(std::filesystem::absolute(root)) {}

  // The folder that was last taken with this key, or another if that one is in use.
  Tree Take(const std::string& key);

  // Counts the folders that were last taken before `since`, and with `remove` removes them.
  std::size_t Unused(std::filesystem::file_time_type since, bool remove);

 private:
  std::filesystem::path root_;
  // Keeps a folder from being taken while it is removed.
  Mutex mutex_;
};

}  // namespace gpubench::build
