#include "client/checkout/commit_files.h"

#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "client/format/text.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

constexpr std::string_view kLinkMode = "120000";
constexpr std::string_view kSubmoduleMode = "160000";
// As many as the system itself follows.
constexpr int kMostLinks = 40;

// The pattern for `rest` under exactly this folder.
Names Below(const fs::path& folder, const Names& rest) {
  Names pattern;
  for (const std::string& name : Split(folder.string(), '/')) {
    std::string& literal = pattern.emplace_back();
    for (const char c : name) literal += {'\\', c};
  }
  pattern.insert(pattern.end(), rest.begin(), rest.end());
  std::erase(pattern, ".");
  std::erase(pattern, "\\.");
  return pattern;
}

// What is left of each pattern that may match the path, or something below it.
std::set<Names> Rests(const std::set<Names>& patterns, const Names& path) {
  std::set<Names> rests;
  for (const Names& pattern : patterns) {
    const auto [glob, name] =
        std::ranges::mismatch(pattern, path, [](const std::string& a, const std::string& b) {
          return a != "**" && ::fnmatch(a.c_str(), b.c_str(), 0) == 0;
        });
    if (name == path.end()) rests.emplace(glob, pattern.end());
    if (name != path.end() && (glob == pattern.end() || *glob == "**")) rests.emplace();
  }
  return rests;
}

// Where git keeps a submodule that has left its place in the working tree; empty if nowhere.
fs::path KeptRepository(const Git& parent, const std::string& commit, const std::string& path) {
  constexpr std::string_view kBefore = "submodule.";
  const std::string keys = parent
                               .Run({"config", "-z", "--blob", commit + ":.gitmodules",
                                     "--get-regexp", R"(^submodule\..*\.path$)"})
                               .out;
  for (const std::string& key : Split(keys, '\0')) {
    const std::string after = ".path\n" + path;
    if (!key.ends_with(after)) continue;
    const std::string name = key.substr(kBefore.size(), key.size() - kBefore.size() - after.size());
    fs::path kept = parent.folder / parent.Do({"rev-parse", "--git-path", "modules/" + name});
    if (fs::is_directory(kept)) return kept;
  }
  return {};
}

}  // namespace

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return *path.lexically_relative(folder).begin() != "..";
}

CommitFiles::CommitFiles(fs::path top, const std::string& commit)
    : top_(std::move(top)), folder_(fs::canonical(scratch_.path()) / "files") {
  fs::create_directory(folder_);
  Open({}, {top_}, commit);
}

void CommitFiles::Write(const fs::path& from, const std::vector<std::string>& globs) {
  std::set<Pattern> patterns;
  for (const std::string& glob : globs) patterns.insert(Below(from, Split(glob, '/')));
  std::set<Pattern> done;
  for (int links = 0; links <= kMostLinks && !patterns.empty(); ++links) {
    std::set<Pattern> further;
    WriteMatches({}, patterns, further);
    done.merge(patterns);
    std::erase_if(further, [&](const Pattern& pattern) { return done.contains(pattern); });
    patterns = std::move(further);
  }
}

void CommitFiles::Open(const fs::path& at, Git git, const std::string& commit) {
  git.environment.push_back(
      fmt::format("GIT_INDEX_FILE={}.index{}", folder_.string(), repositories_.size()));
  // A split index would leave a file in the repository, and a sparse one would hide files.
  git.Do({"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "read-tree", commit});
  Repository& repository = repositories_[at] = {.git = git, .commit = commit};
  // Each line is "MODE TYPE OBJECT\tPATH".
  for (const std::string& line : Split(git.Do({"ls-tree", "-r", "-z", commit}), '\0')) {
    const std::size_t tab = line.find('\t');
    const Names fields = Split(line.substr(0, tab), ' ');
    const std::string path = line.substr(tab + 1);
    repository.entries.push_back(
        {fields.at(0), fields.at(2), path, Split((at / path).string(), '/')});
  }
}

bool CommitFiles::OpenSubmodule(const fs::path& at, const Entry& entry) {
  const fs::path path = at / entry.path;
  if (repositories_.contains(path)) return true;
  const Repository& parent = repositories_.at(at);
  Git git = {top_ / path};
  std::error_code no_folder;
  if (!fs::exists(git.folder / ".git", no_folder)) {
    if (fs::is_directory(git.folder, no_folder) && fs::is_empty(git.folder)) return false;
    git = {KeptRepository(parent.git, parent.commit, entry.path), {"GIT_DIR=.", "GIT_WORK_TREE=."}};
  }
  if (git.folder.empty()) {
    throw Invalid(
        "It has a submodule at {}, which this clone has never fetched. Check that revision out "
        "once, and run `git submodule update --init --recursive` there.",
        path.string());
  }
  if (!git.Run({"cat-file", "-e", entry.object + "^{commit}"}).exit.ok()) {
    throw Invalid(
        "The submodule {} lacks its commit of that time. Fetch it with:\n"
        "  git -C {} {}fetch origin {}",
        path.string(), ShellWord(git.folder), git.environment.empty() ? "" : "--work-tree=. ",
        entry.object);
  }
  Open(path, git, entry.object);
  return true;
}

void CommitFiles::WriteMatches(const fs::path& at, const std::set<Pattern>& patterns,
                               std::set<Pattern>& further) {
  Repository& repository = repositories_.at(at);
  std::string paths;
  std::map<fs::path, std::set<Pattern>> links;
  for (Entry& entry : repository.entries) {
    std::set<Pattern> rests = Rests(patterns, entry.names);
    if (rests.empty()) continue;
    if (entry.mode == kSubmoduleMode) {
      if (OpenSubmodule(at, entry)) WriteMatches(at / entry.path, patterns, further);
      continue;
    }
    if (entry.mode == kLinkMode) links[at / entry.path] = std::move(rests);
    if (!std::exchange(entry.written, true)) paths += entry.path + '\0';
  }
  if (!paths.empty()) {
    const fs::path list = scratch_.path() / "paths";
    WriteFile(list, paths);
    const Fd in(::open(list.c_str(), O_RDONLY | O_CLOEXEC));
    if (!in) throw SystemError("Cannot read " + list.string());
    Git git = repository.git;
    git.in = in.get();
    git.Do({"-c", "core.symlinks=true", "checkout-index", "--force", "-z", "--stdin",
            "--prefix=" + (folder_ / at / "").string()});
  }
  for (const auto& [link, rests] : links) Follow(link, rests, further);
}

void CommitFiles::Follow(const fs::path& link, const std::set<Pattern>& rests,
                         std::set<Pattern>& further) const {
  fs::path target =
      (top_ / link.parent_path() / fs::read_symlink(folder_ / link)).lexically_normal();
  std::error_code unreadable;
  // The repository may be reached by another way, and then today's files would pass for old ones.
  const fs::path real = fs::weakly_canonical(target, unreadable);
  if (!IsWithin(target, top_) && !unreadable) target = real;
  if (IsWithin(target, top_)) {
    const fs::path inner = target.lexically_relative(top_);
    for (const Pattern& rest : rests) further.insert(Below(inner, rest));
    target = (folder_ / inner).lexically_relative((folder_ / link).parent_path());
  }
  fs::remove(folder_ / link);
  fs::create_symlink(target, folder_ / link);
}

}  // namespace gpubench::client
