#include "client/checkout/revision.h"

#include "client/checkout/git_command.h"
#include "client/format/text.h"

namespace gpubench::client {
namespace {

constexpr std::string_view kMergeBase = "merge-base:";

// Empty if there is none.
std::string FindCommit(const Git& git, const std::string& revision) {
  for (const std::string& name : {revision, "refs/remotes/origin/" + revision}) {
    const Captured found =
        git.Run({"rev-parse", "--quiet", "--verify", "--end-of-options", name + "^{commit}"});
    // "^main" would verify, as a commit to leave out.
    if (found.exit.ok() && !found.out.starts_with('^')) return found.out;
    if (revision == "HEAD" || revision.starts_with("HEAD~") || revision.starts_with("HEAD^")) break;
  }
  return "";
}

bool IsHex(const std::string& text) {
  return text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// The command that brings `revision` into a shallow clone, with all history if it is `needed`.
std::string FetchCommand(const Git& git, const std::string& revision, bool history_needed) {
  std::string name = revision.substr(0, revision.find_first_of("~^"));
  const bool deep = history_needed || name != revision;
  const bool whole_hash = IsHex(name) && name.size() >= 40;
  const bool short_hash = IsHex(name) && name.size() >= 7 && !whole_hash;
  if (name.empty() || short_hash || !FindCommit(git, name).empty()) return "git fetch --unshallow";

  const std::vector<std::string> remotes = Split(git.Ask({"remote"}), '\n');
  std::string remote = "origin";
  for (const std::string& other : remotes) {
    if (name.starts_with(other + "/")) remote = other;
  }
  if (name.starts_with(remote + "/")) name.erase(0, remote.size() + 1);
  // A clone of one branch fetches no other unless it is told where to keep it.
  const std::string what =
      whole_hash ? name : fmt::format("+{0}:refs/remotes/{1}/{0}", name, remote);
  return fmt::format("git fetch {} {} {}", deep ? "--unshallow" : "--depth=1", ShellWord(remote),
                     ShellWord(what));
}

}  // namespace

bool IsRevision(const std::string& ref) {
  return ref.starts_with("git:") || ref.starts_with(kMergeBase);
}

std::string ResolveRevision(const std::filesystem::path& folder, const std::string& ref) {
  const Git git = {folder};
  const bool merge_base = ref.starts_with(kMergeBase);
  const std::string revision = ref.substr(ref.find(':') + 1);
  if (revision.empty()) {
    throw Invalid("{0} lacks its revision. Write it as in {0}{1}.", ref,
                  merge_base ? "main" : "HEAD");
  }
  if (FindCommit(git, "HEAD").empty()) {
    throw Error(Code::kNotFound, "{}: this branch has no commit yet. Commit the suite first.", ref);
  }
  const std::string named = FindCommit(git, revision);
  std::string commit =
      merge_base && !named.empty() ? git.Ask({"merge-base", "HEAD", named}) : named;
  if (!commit.empty()) return commit;

  const std::string lack =
      named.empty() ? "no revision " + revision : "no common ancestor of HEAD and " + revision;
  if (git.Ask({"rev-parse", "--is-shallow-repository"}) == "true") {
    throw Error(Code::kFailedPrecondition,
                "{}: this clone is shallow, and has {}. Fetch it with:\n  {}", ref, lack,
                FetchCommand(git, revision, merge_base));
  }
  throw Error(Code::kNotFound, "{}: this repository has {}. {}", ref, lack,
              named.empty() ? "Check the name, or fetch it." : "Write git:" + revision + ".");
}

}  // namespace gpubench::client
