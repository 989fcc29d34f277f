#include "server/query/line_diff.h"

#include <git2.h>

#include <utility>

#include "proto/common/error.h"

namespace gpubench::query {
namespace {

struct Hunks {
  static int AddLine(const git_diff_delta* /*file*/, const git_diff_hunk* hunk,
                     const git_diff_line* line, void* self) {
    auto& hunks = *static_cast<Hunks*>(self);
    const bool starts_hunk = std::exchange(hunks.old_start, hunk->old_start) != hunk->old_start;
    hunks.lines.push_back({line->origin, line->old_lineno - 1, line->new_lineno - 1,
                           starts_hunk && !hunks.lines.empty(),
                           std::string(line->content, line->content_len - 1)});
    return 0;
  }

  std::vector<DiffLine> lines;
  int old_start = -1;
};

}  // namespace

std::vector<DiffLine> DiffLines(const std::string& old_text, const std::string& new_text) {
  [[maybe_unused]] static const int initialised = git_libgit2_init();
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  Hunks hunks;
  if (git_diff_buffers(old_text.data(), old_text.size(), nullptr, new_text.data(), new_text.size(),
                       nullptr, &options, nullptr, nullptr, nullptr, Hunks::AddLine, &hunks) != 0)
    throw Error(Code::kInternal, "libgit2 cannot compare two texts.");
  return std::move(hunks.lines);
}

}  // namespace gpubench::query
