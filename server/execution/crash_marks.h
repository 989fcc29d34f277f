// Which runs were running when a daemon died. One of them may have caused that, and would then end
// every daemon that takes it up.
#pragma once

#include <filesystem>
#include <set>
#include <span>

#include "gpubench/v1/run.pb.h"

namespace gpubench::execution {

// A mark is an empty file, which a full disk rarely refuses. One that cannot be made costs only
// this protection, so no method throws. Thread-safe.
class CrashMarks {
 public:
  explicit CrashMarks(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // For a daemon that is starting. Counts the death of the last one against those of `unended` that
  // were running, and gives the ids of those that have now seen two with no progress in between.
  std::set<std::int64_t> CountDeath(std::span<const v1::Run> unended) const;

  void SetRunning(const std::string& uid, bool is_running) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace gpubench::execution
