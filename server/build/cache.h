// Finished builds, as one file each. Losing any of them costs only the time to build it again.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gpubench/worker/build.pb.h"

namespace gpubench::build {

// Thread-safe. Keys have the form of a digest.
class Cache {
 public:
  explicit Cache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Empty if there is no such build, or if its file is damaged.
  std::optional<wire::BuildResult> Find(const std::string& key) const;
  void Store(const std::string& key, const wire::BuildResult& result) const;

  // Counts the builds that were last stored or found before `since`, and with `remove` removes
  // them.
  std::size_t Unused(std::filesystem::file_time_type since, bool remove) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace gpubench::build
