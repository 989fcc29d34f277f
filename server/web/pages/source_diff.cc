#include "server/web/pages/source_diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "proto/common/text.h"
#include "server/query/line_diff.h"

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

// As the template takes it.
Object RowOf(const query::DiffLine& line) {
  const auto number = [](int value) { return value < 0 ? "" : std::to_string(value + 1); };
  return {{"after_gap", line.follows_gap},
          {"old", number(line.old_index)},
          {"new", number(line.new_index)},
          {"sign", std::string(1, line.sign)},
          {"change", line.sign == ' ' ? "same" : (line.sign == '+' ? "added" : "removed")},
          {"code", Abridge(line.text, kMaxLineBytes)}};
}

// The lines to show, or else why there are none.
std::pair<List, std::string> Compare(const std::optional<std::string>& before,
                                     const std::optional<std::string>& after, std::size_t room) {
  if (!before || !after) return {{}, "It is too large to show."};
  if ((*before + *after).find('\0') != std::string::npos) return {{}, "It is not text."};
  const std::string old_text = WithPlainLineEnds(*before);
  const std::string new_text = WithPlainLineEnds(*after);
  if (old_text == new_text)
    return {{}, old_text.empty() ? "It is empty." : "Only its line ends differ."};
  const std::vector<query::DiffLine> lines = query::DiffLines(old_text, new_text);
  if (lines.size() > room) return {{}, "It has too many changes to show."};
  List rows;
  for (const query::DiffLine& line : lines) rows.emplace_back(RowOf(line));
  return {std::move(rows), ""};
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
