#include "server/web/pages/source_diff.h"

#include <fmt/format.h>
#include <git2.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "proto/common/text.h"

namespace gpubench::web {
namespace {

constexpr std::size_t kMostFiles = 40;
constexpr std::size_t kMostLinesShown = 2000;
constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20;
constexpr std::size_t kMaxLineBytes = 1000;

// `text` with a plain line feed after each line.
std::string WithPlainLineEnds(std::string text) {
  boost::replace_all(text, "\r\n", "\n");
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  return text;
}

// The changed lines and those around them, as the template takes them.
struct Hunks {
  static int AddLine(const git_diff_delta* /*file*/, const git_diff_hunk* hunk,
                     const git_diff_line* line, void* self) {
    auto& hunks = *static_cast<Hunks*>(self);
    const auto number = [](int value) { return value < 0 ? "" : std::to_string(value); };
    const char sign = line->origin;
    const bool starts_hunk = std::exchange(hunks.old_start, hunk->old_start) != hunk->old_start;
    hunks.lines.emplace_back(
        Object{{"after_gap", starts_hunk && !hunks.lines.empty()},
               {"old", number(line->old_lineno)},
               {"new", number(line->new_lineno)},
               {"sign", std::string(1, sign)},
               {"change", sign == ' ' ? "same" : (sign == '+' ? "added" : "removed")},
               {"code", Abridge({line->content, line->content_len - 1}, kMaxLineBytes)}});
    return hunks.lines.size() > hunks.room ? GIT_EUSER : 0;
  }

  std::size_t room;
  List lines = {};
  int old_start = -1;
};

// The lines to show, or else why there are none.
std::pair<List, std::string> Compare(const std::optional<std::string>& before,
                                     const std::optional<std::string>& after, std::size_t room) {
  if (!before || !after) return {{}, "It is too large to show."};
  if ((*before + *after).find('\0') != std::string::npos) return {{}, "It is not text."};
  const std::string old_text = WithPlainLineEnds(*before);
  const std::string new_text = WithPlainLineEnds(*after);
  if (old_text == new_text)
    return {{}, old_text.empty() ? "It is empty." : "Only its line ends differ."};
  [[maybe_unused]] static const int initialised = git_libgit2_init();
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  Hunks hunks{room};
  const int result =
      git_diff_buffers(old_text.data(), old_text.size(), nullptr, new_text.data(), new_text.size(),
                       nullptr, &options, nullptr, nullptr, nullptr, Hunks::AddLine, &hunks);
  if (result == GIT_EUSER) return {{}, "It has too many changes to show."};
  if (result != 0) return {{}, "It cannot be compared."};
  return {std::move(hunks.lines), ""};
}

}  // namespace

Object SourceDiff(const v1::Sources& before, const v1::Sources& after,
                  const SmallFileReader& read) {
  std::map<std::string, std::pair<std::string, std::string>> digests;
  for (const v1::File& file : before.files()) digests[file.path()].first = file.digest();
  for (const v1::File& file : after.files()) digests[file.path()].second = file.digest();
  std::erase_if(digests, [](const auto& file) { return file.second.first == file.second.second; });
  const auto content = [&](const std::string& digest) {
    return digest.empty() ? "" : read(digest, kMaxFileBytes);
  };
  List files;
  std::size_t room = kMostLinesShown;
  for (const auto& [path, both] : digests) {
    if (files.size() == kMostFiles) break;
    const auto [lines, excuse] = Compare(content(both.first), content(both.second), room);
    room -= lines.size();
    files.emplace_back(
        Object{{"path", path},
               {"fate", both.first.empty() ? "added" : (both.second.empty() ? "removed" : "")},
               {"lines", lines},
               {"excuse", IfAny(excuse)}});
  }
  const std::size_t more = digests.size() - files.size();
  return {{"files", files}, {"more", IfAny(more > 0 ? Count(more, "more file") : "")}};
}

}  // namespace gpubench::web
