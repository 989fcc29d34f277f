#include "client/format/notes.h"

#include <fmt/format.h>

#include "client/format/markdown.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

// In Markdown, where one text must not take the room of all cases.
constexpr std::size_t kNoteBytes = 600;
constexpr std::size_t kFailureBytes = 3000;

}  // namespace

std::string Notes::Add(const std::string& name, v1::CaseStatus status, const std::string& message,
                       const google::protobuf::RepeatedPtrField<v1::Warning>& warnings) {
  std::string marks;
  if (IsFailure(status)) {
    std::vector<std::string>& names = failed_cases_[{status, message}];
    if (names.empty()) failures_.emplace_back(status, message);
    names.push_back(name);
  } else if (!message.empty()) {
    marks = Mark(message);
  }
  for (const v1::Warning& warning : warnings) marks += Mark(warning.message());
  return marks;
}

std::string Notes::Mark(const std::string& text) {
  const auto [entry, is_new] = numbers_.try_emplace(text, footnotes_.size() + 1);
  if (is_new) footnotes_.push_back(text);
  return fmt::format("[{}]", entry->second);
}

std::string Notes::Footnotes(const Style& style) const {
  std::string text;
  for (const std::string& footnote : footnotes_) {
    text += Paragraph(footnote, style, fmt::format("[{}] ", numbers_.at(footnote)));
  }
  return text;
}

std::vector<std::string> Notes::NamesOf(const Failure& failure) const {
  // The table above names every case, and a long list would push the message out of sight.
  constexpr std::size_t kMostNames = 6;
  const std::vector<std::string>& all = failed_cases_.at(failure);
  if (all.size() <= kMostNames) return all;
  std::vector<std::string> names(all.begin(), all.begin() + kMostNames - 1);
  names.push_back(fmt::format("{} more", all.size() - names.size()));
  return names;
}

std::string Notes::Failures(const Style& style) const {
  std::vector<std::string> blocks;
  for (const Failure& failure : failures_) {
    const auto& [status, message] = failure;
    const std::string label = Paint(Word(status) + ":", Colour::kRed, style);
    std::string& block = blocks.emplace_back();
    for (const std::string& name : NamesOf(failure)) {
      block += fmt::format("{} {}\n", label, Printable(name));
    }
    // A compiler's diagnostics point at columns, so several lines are left as they are.
    const bool one_line = message.find('\n') == std::string::npos;
    block += one_line ? Paragraph(message, style, "  ") : PrintableLines(message, "  ") + '\n';
  }
  return Join(blocks, "\n");
}

std::string Notes::Markdown() const {
  std::vector<std::string> blocks(1);
  for (const std::string& footnote : footnotes_) {
    const std::string text = Abridge(footnote, kNoteBytes);
    const bool one_line = text.find('\n') == std::string::npos;
    blocks[0] += fmt::format("- [{}] {}\n", numbers_.at(footnote),
                             one_line ? Prose(text) : '\n' + PrintableLines(Fenced(text), "  "));
  }
  for (const Failure& failure : failures_) {
    std::vector<std::string> names = NamesOf(failure);
    for (std::string& name : names) name = CodeSpan(name);
    blocks.push_back(fmt::format("**{}:** {}\n", Word(failure.first), Join(names, ", ")));
    blocks.push_back(Fenced(Abridge(failure.second, kFailureBytes)));
  }
  return Join(blocks, "\n");
}

std::string Notices(const std::vector<std::string>& notices, const Style& style) {
  std::string text;
  for (const std::string& notice : notices) text += Paragraph(notice, style, "Note: ");
  return text;
}

std::string MarkdownNotices(const std::vector<std::string>& notices) {
  std::string text;
  for (std::size_t i = 0; i < notices.size(); ++i) {
    if (text.size() > kMarkdownBytes / 4) {
      return text + fmt::format("- Left out: {}.\n", Count(notices.size() - i, "more note"));
    }
    text += fmt::format("- Note: {}\n", Prose(Abridge(notices[i], kNoteBytes)));
  }
  return text;
}

}  // namespace gpubench::client
