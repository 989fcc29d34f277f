#include "client/checkout/git.h"

#include "client/format/text.h"
#include "proto/error.h"
#include "proto/process.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;

Captured RunGit(const fs::path& folder, const std::vector<std::string>& arguments) {
  // A git hook inherits these variables, which would point every submodule at the hook's
  // repository.
  Command command = {
      .argv = {"env", "-u", "GIT_DIR", "-u", "GIT_WORK_TREE", "-u", "GIT_INDEX_FILE", "git"},
      .directory = folder,
      .environment = {"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0"}};
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  Captured answer = Capture(command);
  if (answer.out.ends_with('\n')) answer.out.pop_back();
  return answer;
}

Error GitError(const fs::path& folder, const Captured& answer) {
  return Invalid("git failed in {} with {}:\n{}", folder.string(), answer.exit.Describe(),
                 answer.err);
}

// "kernels" for "git@host:team/kernels.git", "/src/kernels/.git" and the like.
std::string RepositoryName(std::string_view location) {
  for (const std::string_view suffix : {"/", ".git", "/"}) {
    if (location.ends_with(suffix)) location.remove_suffix(suffix.size());
  }
  return std::string(location.substr(location.find_last_of("/:") + 1));
}

}  // namespace

std::optional<GitFolder> GitFolder::At(const fs::path& folder) {
  constexpr int kNoSuchProgram = 127;
  const Captured answer = RunGit(folder, {"rev-parse", "--show-prefix"});
  if (answer.exit.ok()) return GitFolder(folder, Join(Split(answer.out, '/'), "/"));
  if (answer.exit.code == kNoSuchProgram ||
      answer.err.find("not a git repository") != std::string::npos) {
    return std::nullopt;
  }
  // Going on without git would upload the files that it ignores.
  throw GitError(folder, answer);
}

std::string GitFolder::Name() const {
  std::string location = Ask({"config", "--get", "remote.origin.url"});
  if (location.empty()) location = fs::canonical(folder_ / Ask({"rev-parse", "--git-common-dir"}));
  return Join({RepositoryName(location), prefix_}, "/");
}

bool GitFolder::IsIgnored() const {
  return !prefix_.empty() && !Ask({"check-ignore", "."}).empty();
}

v1::GitContext GitFolder::Context() const {
  v1::GitContext context;
  context.set_commit(Ask({"rev-parse", "--quiet", "--verify", "HEAD"}));
  context.set_branch(Printable(Ask({"branch", "--show-current"})));
  const std::string changes =
      Ask({"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none", "."});
  context.set_dirty(!changes.empty());
  return context;
}

std::vector<std::string> GitFolder::Files() const {
  std::vector<std::string> files;
  const std::string listed = Ask({"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
  for (const std::string& path : Split(listed, '\0')) {
    // A submodule, or any other repository inside this one, is listed as its folder.
    std::error_code no_folder;
    if (fs::exists(folder_ / path / ".git", no_folder) && !fs::is_symlink(folder_ / path)) {
      for (const std::string& inner : GitFolder(folder_ / path, "").Files()) {
        files.push_back(fs::path(path) / inner);
      }
    } else {
      files.push_back(path);
    }
  }
  return files;
}

std::string GitFolder::Ask(const std::vector<std::string>& arguments) const {
  const Captured answer = RunGit(folder_, arguments);
  if (!answer.exit.ok() && answer.exit.code != 1) throw GitError(folder_, answer);
  return answer.out;
}

}  // namespace gpubench::client
