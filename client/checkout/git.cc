#include "client/checkout/git.h"

#include <future>

#include "client/format/text.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;

// "kernels" for "git@host:team/kernels.git", "/src/kernels/.git" and the like.
std::string RepositoryName(std::string_view location) {
  for (const std::string_view suffix : {"/", ".git", "/"}) {
    if (location.ends_with(suffix)) location.remove_suffix(suffix.size());
  }
  return std::string(location.substr(location.find_last_of("/:") + 1));
}

}  // namespace

std::string SubjectOf(const Git& git, const std::string& commit) {
  constexpr std::size_t kMaxBytes = 200;
  return ValidUtf8(
      git.Ask({"log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s", commit, "--"})
          .substr(0, kMaxBytes));
}

std::optional<GitFolder> GitFolder::At(const fs::path& folder) {
  constexpr int kNoSuchProgram = 127;
  const Git git = {folder};
  const Captured answer = git.Run({"rev-parse", "--show-prefix"});
  if (answer.exit.ok()) return GitFolder(folder, Join(Split(answer.out, '/'), "/"));
  if (answer.exit.code == kNoSuchProgram ||
      answer.err.find("not a git repository") != std::string::npos) {
    return std::nullopt;
  }
  // Going on without git would upload the files that it ignores.
  throw git.Failure(answer);
}

std::string GitFolder::Name() const {
  std::string location = git_.Ask({"config", "--get", "remote.origin.url"});
  if (location.empty())
    location = fs::canonical(git_.folder / git_.Ask({"rev-parse", "--git-common-dir"}));
  return Join({RepositoryName(location), prefix_}, "/");
}

std::filesystem::path GitFolder::Top() const {
  std::filesystem::path top = git_.folder;
  for (const auto& part : std::filesystem::path(prefix_)) {
    if (!part.empty()) top = top.parent_path();
  }
  return top;
}

bool GitFolder::IsIgnored() const {
  return !prefix_.empty() && !git_.Ask({"check-ignore", "."}).empty();
}

v1::GitContext GitFolder::Context(Untracked untracked) const {
  const auto ask = [this](std::vector<std::string> words) {
    return std::async(std::launch::async, &Git::Ask, &git_, std::move(words));
  };
  std::future<std::string> branch = ask({"branch", "--show-current"});
  std::future<std::string> changes =
      ask({"status", "--porcelain",
           untracked == Untracked::kAreEdits ? "--untracked-files=normal" : "--untracked-files=no",
           untracked == Untracked::kAreEdits ? "--ignore-submodules=none"
                                             : "--ignore-submodules=untracked",
           "."});
  v1::GitContext context;
  Locate("HEAD", context);
  context.set_branch(Printable(branch.get()));
  context.set_dirty(!changes.get().empty());
  return context;
}

bool GitFolder::Locate(const std::string& revision, v1::GitContext& context) const {
  // The contract allows no more.
  constexpr int kMostAncestors = 2000;
  const std::string commit =
      git_.Ask({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}"});
  if (commit.empty()) return false;
  context.set_commit(commit);
  context.set_subject(SubjectOf(git_, commit));
  context.set_shallow(git_.Ask({"rev-parse", "--is-shallow-repository"}) == "true");
  std::vector<std::string> ancestors =
      Split(git_.Ask({"rev-list", "--skip=1", fmt::format("--max-count={}", kMostAncestors), commit,
                      "--"}),
            '\n');
  // A clone of depth 1 lacks the parents, but the commit still names them. For a pull request's
  // merge commit, the first is the base branch.
  if (ancestors.empty() && context.shallow()) {
    for (const std::string& line : Split(git_.Do({"cat-file", "commit", commit}), '\n')) {
      if (line.starts_with("author ")) break;
      if (line.starts_with("parent ")) ancestors.push_back(line.substr(line.find(' ') + 1));
    }
  }
  context.mutable_ancestors()->Assign(ancestors.begin(), ancestors.end());
  return true;
}

std::vector<std::string> GitFolder::Files() const {
  std::vector<std::string> files;
  const std::string listed =
      git_.Ask({"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
  for (const std::string& path : Split(listed, '\0')) {
    // A submodule, or any other repository inside this one, is listed as its folder.
    std::error_code no_folder;
    if (fs::exists(git_.folder / path / ".git", no_folder) && !fs::is_symlink(git_.folder / path)) {
      for (const std::string& inner : GitFolder(git_.folder / path, "").Files()) {
        files.push_back(fs::path(path) / inner);
      }
    } else {
      files.push_back(path);
    }
  }
  return files;
}

}  // namespace gpubench::client
