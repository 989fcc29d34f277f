// What git knows about a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/checkout/git_command.h"
#include "gpubench/v1/run.pb.h"

namespace gpubench::client {

// As v1::GitContext has it.
std::string SubjectOf(const Git& git, const std::string& commit);

// A folder in a working tree. Everything throws an Error with git's own words if git fails.
class GitFolder {
 public:
  // Empty outside a repository, and where git is not installed.
  static std::optional<GitFolder> At(const std::filesystem::path& folder);

  // The repository's name, then the folder's path in it: "kernels/bench/attention". The name is
  // that of the remote "origin", which clones share, or else that of the main working tree.
  std::string Name() const;

  // The working tree's top folder.
  std::filesystem::path Top() const;

  bool IsIgnored() const;

  enum class Untracked : std::uint8_t { kAreEdits, kAreIgnored };

  // Only changes under this folder make it dirty.
  v1::GitContext Context(Untracked untracked = Untracked::kAreEdits) const;

  // Sets the commit of `context`, with its subject and ancestors. False, with nothing set, if git
  // does not have it.
  bool Locate(const std::string& revision, v1::GitContext& context) const;

  // The paths, relative to this folder, that are tracked or at least not ignored, with those in
  // submodules. They may have been deleted, and may repeat.
  std::vector<std::string> Files() const;

 private:
  GitFolder(std::filesystem::path folder, std::string prefix)
      : git_{std::move(folder)}, prefix_(std::move(prefix)) {}

  Git git_;
  // The folder's path in the repository; empty at the top.
  std::string prefix_;
};

}  // namespace gpubench::client
