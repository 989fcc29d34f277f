// A suite as an earlier commit has it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/checkout/commit_files.h"
#include "client/checkout/suite.h"

namespace gpubench::client {

// Owns a scratch copy of the suite's files. The commit's own `root` and `files` keys choose them.
class PastSuite {
 public:
  // The suite that has the path of `now` at `ref`, which is "git:REV" or "merge-base:REV". Throws
  // what ResolveRevision throws, and an Error with kInvalidArgument outside git or if the suite is
  // wrong at that commit.
  PastSuite(const Suite& now, const std::string& ref);

  const std::string& commit() const { return commit_; }
  // Unset if the commit lacks the suite.
  const std::optional<Suite>& suite() const { return suite_; }
  // The files that the suite names although git ignores them, from the repository's top. No commit
  // has them, so they are today's.
  const std::vector<std::string>& borrowed() const { return borrowed_; }

  // A native source of the repository that differs at the commit `other`, or else today; empty if
  // none does.
  std::string ChangedNativeSource(const std::string& other = "") const;

 private:
  void Load(const Suite& now);
  void BorrowIgnoredFiles(const Suite& now);

  std::filesystem::path top_;
  std::string commit_;
  CommitFiles files_;
  std::optional<Suite> suite_;
  std::vector<std::string> borrowed_;
};

}  // namespace gpubench::client
