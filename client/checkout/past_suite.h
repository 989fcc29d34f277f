// A suite as an earlier commit has it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/checkout/commit_files.h"
#include "client/checkout/suite.h"

namespace gpubench::client {

// Whose suite file describes a commit's sources.
enum class WhoseSuite : std::uint8_t { kItsOwnIfAny, kTodays };

// Owns a scratch copy of the suite's files. That suite's `root` and `files` keys choose them.
class PastSuite {
 public:
  // The suite that has the path of `now` at `ref`, which is "git:REV" or "merge-base:REV". Throws
  // what ResolveRevision throws, and an Error with kInvalidArgument outside git or if the suite is
  // wrong at that commit.
  PastSuite(const Suite& now, const std::string& ref, WhoseSuite whose = WhoseSuite::kItsOwnIfAny);

  const std::string& commit() const { return commit_; }
  const Suite& suite() const { return suite_; }
  // The files that the suite names although git ignores them, from the repository's top. No commit
  // has them, so they are today's.
  const std::vector<std::string>& ignored() const { return ignored_; }
  // Where today's suite serves: its file, and those of its files that the commit lacks. The paths
  // are from the suite's root.
  const std::vector<std::string>& borrowed() const { return borrowed_; }

  // A native source of the repository that differs at the commit `other`, or else today; empty if
  // none does.
  std::string ChangedNativeSource(const std::string& other = "") const;

 private:
  void Load(const Suite& now, WhoseSuite whose);
  void BorrowIgnoredFiles(const Suite& now);
  void BorrowNewFiles(const Suite& now);
  // Where the scratch folder has a file of the working tree.
  std::filesystem::path CopyOf(const std::filesystem::path& today) const;
  // Puts a link to `target` in the place of that file. False if that is outside the scratch folder.
  bool Link(const std::filesystem::path& today, const std::filesystem::path& target) const;

  std::filesystem::path top_;
  std::string commit_;
  CommitFiles files_;
  Suite suite_;
  std::vector<std::string> ignored_;
  std::vector<std::string> borrowed_;
};

}  // namespace gpubench::client
