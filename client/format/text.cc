#include "client/format/text.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <cstdlib>
#include <cwchar>

namespace gpubench::client {
namespace {

// One character of UTF-8, or one byte that starts none.
struct Character {
  char32_t code;
  std::size_t size;
  bool valid;
};

Character FirstCharacter(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* end = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.data() + text.size());
  if (code == utf::illegal || code == utf::incomplete)
    return {.code = static_cast<unsigned char>(text.front()), .size = 1, .valid = false};
  return {.code = code, .size = static_cast<std::size_t>(end - text.data()), .valid = true};
}

// Control codes, and the marks that reorder the text around them.
bool IsControl(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x202A && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::size_t ColumnsOf(const Character& character) {
  if (character.code >= ' ' && character.code <= '~') return 1;
  // A locale without UTF-8 knows no width for what is not ASCII.
  const int columns = ::wcwidth(static_cast<wchar_t>(character.code));
  return columns < 0 ? 1 : columns;
}

// Calls `visit` with each character and its bytes, until it returns false. Gives what is left.
template <typename Visit>
std::string_view Scan(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const Character character = FirstCharacter(text);
    if (!visit(character, text.substr(0, character.size))) break;
    text.remove_prefix(character.size);
  }
  return text;
}

std::string Escape(std::string_view text, bool keep_lines, std::string_view indent) {
  std::string escaped(indent);
  Scan(text, [&](const Character& character, std::string_view bytes) {
    const std::uint32_t code = character.code;
    if (keep_lines && bytes == "\r") return true;
    if ((character.valid && !IsControl(code)) || (keep_lines && (code == '\n' || code == '\t'))) {
      escaped += bytes;
      if (code == '\n') escaped += indent;
    } else {
      escaped += code > 0xFF ? fmt::format("\\u{:04x}", code) : fmt::format("\\x{:02x}", code);
    }
    return true;
  });
  return escaped;
}

}  // namespace

Style StyleOf(int fd) {
  const char* terminal = std::getenv("TERM");
  if (::isatty(fd) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb")) return {};
  winsize size{};
  ::ioctl(fd, TIOCGWINSZ, &size);
  const char* no_colour = std::getenv("NO_COLOR");
  return {.width = size.ws_col > 0 ? size.ws_col : 80U,
          .colour = no_colour == nullptr || *no_colour == '\0'};
}

std::string Paint(std::string_view text, Colour colour, const Style& style) {
  if (!style.colour || colour == Colour::kNone || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

bool IsUtf8(std::string_view text) {
  return Scan(text, [](const Character& next, std::string_view) { return next.valid; }).empty();
}

std::string Printable(std::string_view text) { return Escape(text, false, ""); }

std::string PrintableLines(std::string_view text, std::string_view indent) {
  return Escape(text.substr(0, text.find_last_not_of("\r\n") + 1), true, indent);
}

std::size_t Width(std::string_view text) {
  std::size_t width = 0;
  Scan(text, [&](const Character& character, std::string_view) {
    width += ColumnsOf(character);
    return true;
  });
  return width;
}

std::string_view Clip(std::string_view text, std::size_t width) {
  std::size_t used = 0;
  const std::string_view rest = Scan(text, [&](const Character& character, std::string_view) {
    used += ColumnsOf(character);
    return used <= width;
  });
  return text.substr(0, text.size() - rest.size());
}

std::vector<std::string> Wrap(std::string_view text, std::size_t width, std::size_t indent,
                              std::string_view breaks) {
  if (width == 0) return {std::string(text)};
  // The widest character must fit, or there would be no progress.
  width = std::max(width, indent + 2);
  std::vector<std::string> lines;
  do {
    const std::size_t margin = lines.empty() ? 0 : indent;
    std::string_view line = Clip(text, width - margin);
    const std::size_t last_break = line.find_last_of(breaks);
    if (line.size() < text.size() && last_break != std::string_view::npos) {
      line = line.substr(0, last_break + 1);
    }
    text.remove_prefix(line.size());
    lines.emplace_back(margin, ' ').append(line.substr(0, line.find_last_not_of(' ') + 1));
  } while (!text.empty());
  return lines;
}

std::string Paragraph(std::string_view text, const Style& style, std::string_view label) {
  const std::size_t indent = Width(label);
  std::string paragraph;
  std::string start(label);
  for (const std::string& line : Split(PrintableLines(text), '\n')) {
    paragraph += Join(Wrap(start + line, style.width, indent), "\n") + '\n';
    start.assign(indent, ' ');
  }
  return paragraph;
}

std::string Replace(std::string_view text, std::string_view from, std::string_view to) {
  return boost::replace_all_copy(std::string(text), from, to);
}

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+./:").find(c) != std::string_view::npos;
  };
  return std::ranges::all_of(word, is_plain) ? word : "'" + Replace(word, "'", R"('\'')") + "'";
}

}  // namespace gpubench::client
