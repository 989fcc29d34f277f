#include "server/worker/cpu/pieces.h"

#include <algorithm>

namespace gpubench::worker {
namespace {

class Splitter {
 public:
  explicit Splitter(const Tokens& tokens) : tokens_(tokens) {}

  void Split(int i, int end) {
    while (i < end) {
      if (!IsUsers(tokens_.token(i)) || tokens_.IsAny(i, {";", "}"})) {
        ++i;
      } else if (tokens_.IsAny(i, {"public", "protected", "private"}) && tokens_.At(i + 1) == ":") {
        i += 2;
      } else if (const int brace = BraceOfScope(i); brace > 0) {
        i = brace + 1;
      } else {
        const int index = static_cast<int>(pieces_.size());
        pieces_.push_back({.first = i});
        const int last = std::clamp(EndOfDeclaration(index, end), i, end - 1);
        pieces_[index].last = last;
        i = last + 1;
      }
    }
  }

  const std::vector<Piece>& pieces() const { return pieces_; }

 private:
  // Of a namespace or an `extern "C"` block that begins at `i`; 0 if none does.
  int BraceOfScope(int i) const {
    if (tokens_.At(i) == "extern" && tokens_.At(i + 1).ends_with('"'))
      return tokens_.At(i + 2) == "{" ? i + 2 : 0;
    if (tokens_.At(i) == "inline") ++i;
    if (tokens_.At(i) != "namespace") return 0;
    while (!tokens_.IsAny(i, {"{", ";", ""})) ++i;
    return tokens_.At(i) == "{" ? i : 0;
  }

  int EndOfAngles(int i) const {
    for (int depth = 0; !tokens_.IsAny(i, {";", "{", ""}); i = tokens_.Partner(i) + 1) {
      if (tokens_.At(i) == "<") ++depth;
      if (tokens_.At(i) == ">" && --depth == 0) return i;
    }
    return i - 1;
  }

  // Adds the pieces within it.
  int EndOfDeclaration(int index, int end) {
    bool is_function = false;
    bool is_class = false;
    bool has_value = false;
    // Where a constructor's initialisers begin.
    int colon = 0;
    for (int i = pieces_[index].first; i < end; i = tokens_.Partner(i) + 1) {
      const std::string_view text = tokens_.At(i);
      if (!IsUsers(tokens_.token(i)) || text == "}") return i - 1;
      if (text == ";") return i;
      if (has_value) continue;
      if (text == "operator") {
        while (!tokens_.IsAny(i + 1, {"(", ";", ""})) i = tokens_.Partner(i + 1);
      } else if (text == "<" && !is_function) {
        i = EndOfAngles(i);
      } else if (text == "=") {
        has_value = true;
      } else if (tokens_.IsAny(i, {"struct", "class", "union"})) {
        is_class = tokens_.At(i - 1) != "enum";
      } else if (text == "(") {
        is_function |= !tokens_.IsAny(i - 1, {"__attribute__", "alignas", "decltype"});
      } else if (text == ":" && is_function && colon == 0) {
        colon = i;
      } else if (text == "{" && is_function) {
        if (colon > 0 && (tokens_.IsWord(i - 1) || tokens_.At(i - 1) == ">")) continue;
        const int close = std::min(tokens_.Partner(i), end - 1);
        pieces_.push_back({.first = colon > 0 ? colon : i, .last = close, .function = index});
        return close;
      } else if (text == "{" && is_class) {
        Split(i + 1, std::min(tokens_.Partner(i), end));
      }
    }
    return end - 1;
  }

  const Tokens& tokens_;
  std::vector<Piece> pieces_;
};

}  // namespace

bool IsUsers(const Token& token) {
  return !token.system && !token.file.starts_with('<') &&
         token.file.find("share/gpubench/runtime/") == std::string_view::npos;
}

std::vector<Piece> SplitIntoPieces(const Tokens& tokens) {
  for (int i = 0; i < tokens.size(); i = tokens.Partner(i) + 1) {
    if (tokens.Partner(i) == tokens.size() || tokens.IsAny(i, {")", "]", "}"})) return {};
  }
  Splitter splitter(tokens);
  splitter.Split(0, tokens.size());
  return splitter.pieces();
}

}  // namespace gpubench::worker
