// Tells the files that have been moved or renamed since a commit from those that are new.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "client/checkout/commit_files.h"

namespace gpubench::client {

class Moves {
 public:
  // `files` are those of `commit`, and must outlive it.
  Moves(std::filesystem::path top, const std::string& commit, CommitFiles& files);

  // For a file of the working tree that the commit lacks: the copy of the commit's file that it has
  // taken the place of. That is one which is gone today, and has its name or most of its lines.
  std::optional<std::filesystem::path> OriginOf(const std::filesystem::path& today);

 private:
  const std::filesystem::path top_;
  CommitFiles& files_;
  // From the top.
  std::vector<std::filesystem::path> gone_;
};

}  // namespace gpubench::client
