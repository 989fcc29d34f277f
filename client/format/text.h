// Text on its way to a terminal: made harmless, measured, wrapped and coloured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "proto/common/text.h"

namespace gpubench::client {

// What the destination of some text can take. The default suits a file or a pipe.
struct Style {
  // In columns; 0 has no limit.
  std::size_t width = 0;
  bool colour = false;
};

// The style for this descriptor: plain and unlimited unless it is a terminal that can move its
// cursor. Honours NO_COLOR.
Style StyleOf(int fd);

// The values are ANSI's.
enum class Colour : std::uint8_t {
  kNone = 0,
  kBold = 1,
  kDim = 2,
  kRed = 31,
  kGreen = 32,
  kYellow = 33,
};

// `text`, in `colour` if the style has colours.
std::string Paint(std::string_view text, Colour colour, const Style& style);

bool IsUtf8(std::string_view text);

// `text` as one line of UTF-8 that cannot command a terminal: control characters and stray bytes
// are spelled out, as in "\x1b".
std::string Printable(std::string_view text);

// Likewise, but line ends and tabs stay, and each line gets `indent`. No line end is left last.
std::string PrintableLines(std::string_view text, std::string_view indent = "");

// How many columns a printable line fills.
std::size_t Width(std::string_view text);

// The longest start of a printable line that fits `width`.
std::string_view Clip(std::string_view text, std::size_t width);

// Breaks a printable line after any of `breaks`, or anywhere if it must, into lines of at most
// `width`, of which all but the first start with `indent` spaces. Width 0 leaves it whole.
std::vector<std::string> Wrap(std::string_view text, std::size_t width, std::size_t indent,
                              std::string_view breaks = " ");

// `label` and then `text`, printable, wrapped under its own start, and with a line end.
std::string Paragraph(std::string_view text, const Style& style, std::string_view label = "");

// `text` with `to` in the place of each `from`, which must not be empty.
std::string Replace(std::string_view text, std::string_view from, std::string_view to);

// `word` as a shell reads it back, for the commands that messages suggest.
std::string ShellWord(const std::string& word);

}  // namespace gpubench::client
