#include "client/checkout/glob.h"

#include <fnmatch.h>

#include <span>
#include <vector>

#include "client/format/text.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;

fs::directory_iterator Entries(const fs::path& folder) {
  return fs::directory_iterator(folder, fs::directory_options::skip_permission_denied);
}

// Links are not followed into folders, where they could lead in a circle.
bool IsPlainFolder(const fs::directory_entry& entry) {
  return !entry.is_symlink() && entry.is_directory() &&
         !entry.path().filename().string().starts_with('.');
}

// Matches `names`, the rest of a pattern, from `at` on.
void Match(const fs::path& root, const fs::path& at, std::span<const std::string> names,
           const FileVisitor& visit) {
  std::error_code broken_link;
  const fs::file_status status = fs::status(root / at, broken_link);
  if (names.empty() && fs::is_regular_file(status)) visit(at);
  if (!fs::is_directory(status)) return;
  if (names.empty() || (names.size() == 1 && names.front() == "**")) return Walk(root, at, visit);

  const bool any_folders = names.front() == "**";
  if (any_folders) Match(root, at, names.subspan(1), visit);
  for (const fs::directory_entry& entry : Entries(root / at)) {
    const fs::path name = entry.path().filename();
    if (any_folders ? IsPlainFolder(entry)
                    : ::fnmatch(names.front().c_str(), name.c_str(), FNM_PERIOD) == 0) {
      Match(root, at / name, names.subspan(any_folders ? 0 : 1), visit);
    }
  }
}

}  // namespace

void Glob(const fs::path& root, const std::string& pattern, const FileVisitor& visit) {
  std::vector<std::string> names = Split(pattern, '/');
  std::erase(names, ".");
  Match(root, {}, names, visit);
}

void Walk(const fs::path& root, const fs::path& folder, const FileVisitor& visit) {
  for (const fs::directory_entry& entry : Entries(root / folder)) {
    const fs::path path = folder / entry.path().filename();
    std::error_code broken_link;
    if (entry.is_regular_file(broken_link)) visit(path);
    if (IsPlainFolder(entry)) Walk(root, path, visit);
  }
}

}  // namespace gpubench::client
