#include "client/checkout/files.h"

#include <algorithm>
#include <map>

#include "client/checkout/git.h"
#include "client/checkout/glob.h"
#include "client/checkout/home.h"
#include "client/format/text.h"
#include "proto/common/error.h"
#include "proto/common/quantity.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;

// The files found so far.
class FileSet {
 public:
  FileSet(const Suite& suite, const UploadLimits& limits) : suite_(suite), limits_(limits) {
    if (const auto home = HomeFolder()) home_ = home->lexically_relative(suite.root) / "";
  }

  // Passes over what is no regular file, or no longer there.
  void Add(const std::string& path) {
    std::error_code no_file;
    const std::uintmax_t size = fs::file_size(suite_.root / path, no_file);
    if (no_file || (!home_.empty() && path.starts_with(home_))) return;
    // In a submodule or a linked working tree, a file of this name points at the repository.
    if (fs::path(path).filename() == ".git") return;
    if (!IsUtf8(path)) throw Refusal(fmt::format("The name of {} is not UTF-8", path));
    sizes_.emplace(path, size);
    // At once, since the folder may be a whole home directory.
    if (sizes_.size() > limits_.files) {
      throw Refusal(fmt::format("The suite has more than {} files. {}", limits_.files, Largest()));
    }
  }

  std::vector<std::string> Paths() const {
    std::vector<std::string> paths;
    std::uintmax_t total = 0;
    bool any_too_large = false;
    for (const auto& [path, size] : sizes_) {
      paths.push_back(path);
      total += size;
      any_too_large |= size > limits_.file_bytes;
    }
    if (any_too_large || total > limits_.total_bytes) {
      throw Refusal(fmt::format("The suite has {}, and the limits are {} in all and {} a file. {}",
                                Quantity(total, "B"), Quantity(limits_.total_bytes, "B"),
                                Quantity(limits_.file_bytes, "B"), Largest()));
    }
    return paths;
  }

 private:
  std::string Largest() const {
    std::multimap<std::uintmax_t, std::string, std::greater<>> by_size;
    for (const auto& [path, size] : sizes_) by_size.emplace(size, path);
    std::vector<std::string> largest;
    for (const auto& [size, path] : by_size) {
      if (largest.size() < 3) largest.push_back(fmt::format("{} ({})", path, Quantity(size, "B")));
    }
    return "The largest files are " + Join(largest, ", ");
  }

  Error Refusal(const std::string& cause) const {
    return Invalid(R"({}. Name only what the kernels need in {}, as in files = ["src/**"].)", cause,
                   suite_.file.string());
  }

  const Suite& suite_;
  UploadLimits limits_;
  // How a path starts if it leads into GPUBENCH_HOME, which a CI job may well keep in its checkout.
  std::string home_;
  std::map<std::string, std::uintmax_t> sizes_;
};

void VisitDefaultFiles(const Suite& suite, const FileVisitor& visit) {
  if (suite.from_commit) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(suite.root)) {
      visit(entry.path().lexically_relative(suite.root));
    }
    return;
  }
  const std::optional<GitFolder> root = GitFolder::At(suite.root);
  if (!root || root->IsIgnored()) return Walk(suite.root, {}, visit);
  std::ranges::for_each(root->Files(), visit);
  const fs::path folder = suite.file.parent_path();
  const std::optional<GitFolder> own = GitFolder::At(suite.root / folder);
  if (own && own->IsIgnored()) Walk(suite.root, folder, visit);
}

}  // namespace

std::vector<std::string> ListFiles(const Suite& suite, const UploadLimits& limits) {
  FileSet files(suite, limits);
  files.Add(suite.file);
  bool matched = false;
  const FileVisitor add = [&](const std::string& path) {
    matched = true;
    files.Add(path);
  };
  if (!suite.patterns) VisitDefaultFiles(suite, add);
  for (const FilePattern& pattern : suite.patterns.value_or(std::vector<FilePattern>())) {
    matched = false;
    Glob(suite.root, pattern.glob, add);
    if (!matched) {
      throw Invalid(R"({}: files: "{}" matches no file under {}. Correct or remove it.)",
                    pattern.source, pattern.glob, suite.root.string());
    }
  }
  return files.Paths();
}

}  // namespace gpubench::client
