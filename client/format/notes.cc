#include "client/format/notes.h"

#include <fmt/format.h>

#include "proto/words.h"

namespace gpubench::client {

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

std::string Notes::Failures(const Style& style) const {
  // The table above names every case, and a long list would push the message out of sight.
  constexpr std::size_t kMostNames = 6;
  std::vector<std::string> blocks;
  for (const Failure& failure : failures_) {
    const auto& [status, message] = failure;
    const std::vector<std::string>& names = failed_cases_.at(failure);
    const std::size_t shown = names.size() > kMostNames ? kMostNames - 1 : names.size();
    const std::string label = Paint(Word(status) + ":", Colour::kRed, style);
    std::string& block = blocks.emplace_back();
    for (std::size_t i = 0; i < shown; ++i) {
      block += fmt::format("{} {}\n", label, Printable(names[i]));
    }
    if (shown < names.size()) block += fmt::format("{} {} more\n", label, names.size() - shown);
    // A compiler's diagnostics point at columns, so several lines are left as they are.
    const bool one_line = message.find('\n') == std::string::npos;
    block += one_line ? Paragraph(message, style, "  ") : PrintableLines(message, "  ") + '\n';
  }
  return Join(blocks, "\n");
}

std::string Notices(const google::protobuf::RepeatedPtrField<std::string>& notices,
                    const Style& style) {
  std::string text;
  for (const std::string& notice : notices) text += Paragraph(notice, style, "Note: ");
  return text;
}

}  // namespace gpubench::client
