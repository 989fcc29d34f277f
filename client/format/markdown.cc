#include "client/format/markdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "client/format/text.h"
#include "proto/common/text.h"

namespace gpubench::client {
namespace {

// What may end a word, and means nothing there.
constexpr std::string_view kPunctuation = ".,;:?!)";

// A run of backticks that `text` does not have, and so cannot end.
std::string Ticks(std::string_view text, std::size_t least) {
  std::size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    least = std::max(least, run + 1);
  }
  return std::string(least, '`');
}

// Such as "[1][2]".
bool IsFootnoteMark(std::string_view word) {
  return word.starts_with('[') && word.ends_with(']') &&
         word.find_first_not_of("[]0123456789") == std::string_view::npos;
}

bool IsHarmless(std::string_view word) {
  if (word == "@") return true;
  bool after_alphanumeric = false;
  for (const unsigned char c : word) {
    const bool alphanumeric = c < 0x80 && std::isalnum(c) != 0;
    const bool is_plain = alphanumeric || c >= 0x80 ||
                          std::string_view(".,;%()+-/='\"").find(c) != std::string_view::npos;
    // An underscore after a letter or a digit starts no emphasis.
    if (!is_plain && (c != '_' || !after_alphanumeric)) return false;
    after_alphanumeric = alphanumeric;
  }
  // GitHub makes links of "www.example.org" and "GH-12".
  const std::string lower = Lower(word);
  return lower.find("www.") == std::string::npos && !lower.starts_with("gh-");
}

// Where the word that starts `text` ends. Backticks hold several together.
std::size_t WordEnd(std::string_view text) {
  const std::size_t closing = text.starts_with('`') ? text.find('`', 1) : 0;
  return std::min(text.size(), text.find(' ', closing == std::string_view::npos ? 0 : closing));
}

}  // namespace

std::string CodeSpan(std::string_view text) {
  const std::string code = Printable(text);
  const std::string ticks = Ticks(code, 1);
  // Readers strip one space at each end.
  const bool padded = ticks.size() > 1 || code.empty() || code.starts_with(' ');
  return fmt::format("{0}{1}{2}{1}{0}", ticks, padded ? " " : "", code);
}

std::string Prose(std::string_view text) {
  const std::string line = Printable(Replace(text, "\n", " "));
  std::vector<std::string> words;
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view whole = rest.substr(0, WordEnd(rest));
    rest.remove_prefix(std::min(rest.size(), whole.size() + 1));
    std::string_view word = whole.substr(0, whole.find_last_not_of(kPunctuation) + 1);
    const std::string tail(whole.substr(word.size()));
    if (IsHarmless(word) || IsFootnoteMark(word)) {
      words.emplace_back(whole);
      continue;
    }
    if (word.size() > 2 && word.front() == '`' && word.back() == '`') {
      word = word.substr(1, word.size() - 2);
    }
    words.push_back(CodeSpan(word) + tail);
  }
  return Join(words, " ");
}

std::string Fenced(std::string_view text) {
  const std::string code = PrintableLines(text);
  return fmt::format("{0}text\n{1}\n{0}\n", Ticks(code, 3), code);
}

std::string FitMarkdown(std::size_t count, std::string_view noun,
                        const std::function<std::string(std::size_t)>& render) {
  const auto page = [&](std::size_t shown) {
    if (shown == count) return render(shown);
    return fmt::format("{}\nLeft out to fit a comment: {} of {}. CSV and JSON have them all.\n",
                       render(shown), count - shown, Count(count, noun));
  };
  std::size_t fits = 0;
  // No item takes less than a byte.
  std::size_t most = std::min(count, kMarkdownBytes);
  while (fits < most) {
    const std::size_t middle = (fits + most + 1) / 2;
    if (page(middle).size() <= kMarkdownBytes) {
      fits = middle;
    } else {
      most = middle - 1;
    }
  }
  return page(fits);
}

}  // namespace gpubench::client
