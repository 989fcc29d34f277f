#include "client/checkout/moves.h"

#include <algorithm>

#include "proto/common/text.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;

// How many of their last names two paths share.
std::ptrdiff_t SharedEnding(const fs::path& one, const fs::path& other) {
  const std::vector<std::string> a = Split(one.string(), '/');
  const std::vector<std::string> b = Split(other.string(), '/');
  return std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
}

// From 0 to 1. It is 0 for a file that is missing, or too large to be a source.
double ShareOfSameLines(const fs::path& one, const fs::path& other) {
  constexpr std::uintmax_t kMaxBytes = 1 << 20;
  std::error_code missing;
  if (std::max(fs::file_size(one, missing), fs::file_size(other, missing)) > kMaxBytes) return 0;
  std::vector<std::string> a = Split(ReadFile(one), '\n');
  std::vector<std::string> b = Split(ReadFile(other), '\n');
  std::ranges::sort(a);
  std::ranges::sort(b);
  std::vector<std::string> same;
  std::ranges::set_intersection(a, b, std::back_inserter(same));
  return static_cast<double>(same.size()) /
         static_cast<double>(std::max({a.size(), b.size(), std::size_t{1}}));
}

}  // namespace

Moves::Moves(fs::path top, const std::string& commit, CommitFiles& files)
    : top_(std::move(top)), files_(files) {
  for (const std::string& path :
       Split(Git{top_}.Do({"ls-tree", "-r", "-z", "--name-only", commit}), '\0')) {
    std::error_code missing;
    if (fs::symlink_status(top_ / path, missing).type() == fs::file_type::not_found)
      gone_.emplace_back(path);
  }
}

std::optional<fs::path> Moves::OriginOf(const fs::path& today) {
  if (gone_.empty()) return std::nullopt;
  const auto ending = [&](const fs::path& old) { return SharedEnding(old, today); };
  const auto likeness = [&](const fs::path& old) {
    return old.extension() == today.extension() ? ShareOfSameLines(files_.folder() / old, today)
                                                : 0;
  };
  fs::path origin = *std::ranges::max_element(gone_, {}, ending);
  if (ending(origin) > 0) {
    files_.Write(origin, {"."});
  } else {
    // Only those that the suite's `files` match have been written.
    origin = *std::ranges::max_element(gone_, {}, likeness);
    if (likeness(origin) < 0.5) return std::nullopt;
  }
  origin = files_.folder() / origin;
  return fs::is_regular_file(origin) ? std::optional(origin) : std::nullopt;
}

}  // namespace gpubench::client
