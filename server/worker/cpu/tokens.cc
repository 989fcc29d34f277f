#include "server/worker/cpu/tokens.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>

namespace gpubench::worker {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool InWord(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || c == '\\' || byte > 127;
}

// An unterminated literal ends with its line, and is the compiler's to report.
std::size_t QuotedLength(std::string_view text) {
  std::size_t i = 1;
  while (i < text.size() && text[i] != text[0] && text[i] != '\n') i += text[i] == '\\' ? 2 : 1;
  return i < text.size() && text[i] == text[0] ? i + 1 : i;
}

std::size_t TokenLength(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return QuotedLength(text);
  if (!InWord(text[0])) return text.starts_with("::") || text.starts_with("->") ? 2 : 1;
  std::size_t i = 1;
  while (i < text.size() && (InWord(text[i]) || (IsDigit(text[0]) && text[i] == '\''))) ++i;
  if (i > 3 || text[i - 1] != 'R' || !text.substr(i).starts_with('"')) return i;
  const std::string end = ")" + std::string(text.substr(i + 1, text.find('(', i) - i - 1)) + "\"";
  return std::min(text.find(end, i), text.size()) + end.size();
}

// As in: # 12 "/usr/include/stdio.h" 1 3 4
bool MarksSystemHeader(std::string_view marker) {
  return marker.find(" \"/") != std::string_view::npos &&
         marker.find('3', marker.rfind('"')) != std::string_view::npos;
}

}  // namespace

bool Token::IsWord() const { return InWord(text[0]) && !IsDigit(text[0]) && !IsString(); }

Tokens::Tokens(std::string_view preprocessed) : text_(preprocessed) {
  Token next{};
  while (!preprocessed.empty()) {
    std::string_view taken = preprocessed.substr(0, 1);
    if (taken == "#") {
      taken = preprocessed.substr(0, preprocessed.find('\n'));
      if (taken.starts_with("# ") && std::ranges::count(taken, '"') >= 2) {
        const std::size_t quote = std::ranges::find(taken, '"') - taken.begin();
        next.system = MarksSystemHeader(taken);
        next.file = taken.substr(quote + 1, taken.rfind('"') - quote - 1);
        std::from_chars(&taken[2], &taken[quote], next.line);
        --next.line;
      }
    } else if (std::isspace(static_cast<unsigned char>(taken[0])) == 0) {
      taken = next.text = preprocessed.substr(0, TokenLength(preprocessed));
      tokens_.push_back(next);
    }
    next.line += static_cast<int>(std::ranges::count(taken, '\n'));
    preprocessed.remove_prefix(taken.size());
  }
}

bool Tokens::IsAny(int i, std::initializer_list<std::string_view> texts) const {
  return std::ranges::find(texts, At(i)) != texts.end();
}

int Tokens::Partner(int i, int step) const {
  int depth = 0;
  for (; !At(i).empty(); i += step) {
    if (IsAny(i, {"(", "[", "{"})) depth += step;
    if (IsAny(i, {")", "]", "}"})) depth -= step;
    if (depth <= 0) break;
  }
  return i;
}

}  // namespace gpubench::worker
