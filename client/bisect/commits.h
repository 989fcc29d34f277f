// The questions that a bisection asks of git. Commits are whole hashes.
#pragma once

#include <string>
#include <vector>

#include "client/checkout/git_command.h"
#include "gpubench/v1/run.pb.h"

namespace gpubench::client {

using Hashes = std::vector<std::string>;

class Commits {
 public:
  explicit Commits(std::filesystem::path folder) : git_{std::move(folder)} {}

  // A line from `old` to `young`, both included, in which each commit is a parent of the next. It
  // follows first parents wherever they lead to `old`. Empty if that is no ancestor.
  Hashes Line(const std::string& old, const std::string& young) const;

  // All that `young` has and `old` has not, with parents before their children.
  Hashes Between(const std::string& old, const std::string& young) const;

  // For each branch that `commit` has merged into `parent`, the line from where the two parted.
  std::vector<Hashes> MergedLines(const std::string& parent, const std::string& commit) const;

  // With its subject.
  v1::GitContext Describe(const std::string& commit) const;

 private:
  Git git_;
};

}  // namespace gpubench::client
