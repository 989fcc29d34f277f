// Parts of a commit, written to a scratch folder. The repository is only read.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/checkout/git_command.h"
#include "proto/common/file.h"

namespace gpubench::client {

class CommitFiles {
 public:
  // `top` is the top of a working tree, free of symbolic links.
  CommitFiles(std::filesystem::path top, const std::string& commit);

  // What stands for `top` in the scratch folder. It is free of symbolic links too.
  const std::filesystem::path& folder() const { return folder_; }

  // Writes at least what the globs match from `from`, a path relative to the top, as a checkout
  // would: through the repository's filters, and with submodules at their commits of the time. A
  // symbolic link into the repository leads to the commit's files, and any other to today's.
  // Throws an Error with the remedy if a submodule's commit is not on this machine.
  void Write(const std::filesystem::path& from, const std::vector<std::string>& globs);

 private:
  // The globs for a path's names, from the top. All that lies below a match is wanted.
  using Pattern = std::vector<std::string>;

  struct Entry {
    std::string mode;
    std::string object;
    // Within its repository.
    std::string path;
    // From the top.
    std::vector<std::string> names;
    bool written = false;
  };

  // The main repository or a submodule. Its `git` has an index of its own, which holds the commit.
  struct Repository {
    Git git;
    std::string commit;
    std::vector<Entry> entries;
  };

  // `at` is the repository's path from the top.
  void Open(const std::filesystem::path& at, Git git, const std::string& commit);
  // False if the working tree has no files of the submodule either.
  bool OpenSubmodule(const std::filesystem::path& at, const Entry& entry);
  // Adds what the links among the matches lead to to `further`.
  void WriteMatches(const std::filesystem::path& at, const std::set<Pattern>& patterns,
                    std::set<Pattern>& further);
  void Follow(const std::filesystem::path& link, const std::set<Pattern>& rests,
              std::set<Pattern>& further) const;

  std::filesystem::path top_;
  TempDir scratch_;
  std::filesystem::path folder_;
  std::map<std::filesystem::path, Repository> repositories_;
};

// Whether `path` is `folder` or lies in it, going by their names alone.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace gpubench::client
