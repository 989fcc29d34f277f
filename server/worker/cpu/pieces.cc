#include "server/worker/cpu/pieces.h"

#include <algorithm>

namespace gpubench::worker {
namespace {

class Splitter {
 public:
  explicit Splitter(const Tokens& tokens) : tokens_(tokens) {}

  void Split(int i, int end, int owner) {
    while (i < end) {
      if (!IsUsers(tokens_.token(i)) || tokens_.IsAny(i, {";", "}"})) {
        ++i;
      } else if (tokens_.IsAny(i, {"public", "protected", "private"}) && tokens_.At(i + 1) == ":") {
        i += 2;
      } else if (const int brace = BraceOfScope(i); brace > 0) {
        i = brace + 1;
      } else {
        const int index = static_cast<int>(pieces_.size());
        pieces_.push_back({.first = i, .owner = owner});
        const int last = std::clamp(EndOfDeclaration(index, end), i, end - 1);
        pieces_[index].last = last;
        FindNames(pieces_[index]);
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

  // The words between the brackets at `open` that directly follow one of `before`.
  void AddWordsAfter(std::initializer_list<std::string_view> before, int open, Piece& piece) const {
    for (int i = open + 1; i < std::min(tokens_.Partner(open), piece.last);
         i = tokens_.Partner(i) + 1) {
      if (tokens_.IsWord(i) && tokens_.IsAny(i - 1, before)) piece.names.push_back(i);
    }
  }

  // An operator is used without its name, so the classes that it works on stand for it.
  void FindNamesOfOperator(int at, Piece& piece) const {
    while (!tokens_.IsAny(at, {"(", ""})) ++at;
    piece.parameters = at;
    if (piece.owner >= 0) return;
    AddWordsAfter({"(", ",", "const"}, at, piece);
    std::erase_if(piece.names, [&](int i) {
      return tokens_.IsAny(i, {"const", "float", "double", "int", "unsigned", "long", "bool"}) ||
             tokens_.At(i + 1) == "::";
    });
  }

  void FindNames(Piece& piece) const {
    // An explicit instantiation declares nothing.
    if (tokens_.At(piece.first) == "template" && tokens_.At(piece.first + 1) != "<") return;
    bool has_value = false;
    for (int i = piece.first, word = -1; i <= piece.last; i = tokens_.Partner(i) + 1) {
      const std::string_view text = tokens_.At(i);
      if (text == "operator") return FindNamesOfOperator(i, piece);
      if (tokens_.IsAny(i, {"__attribute__", "alignas", "decltype", "noexcept", "static_assert"})) {
        if (tokens_.At(i + 1) == "(") ++i;
      } else if (tokens_.IsWord(i)) {
        if (!has_value && text != "final" && piece.parameters == 0) word = i;
      } else if (text == "<") {
        i = EndOfAngles(i);
      } else if (text == "(" && tokens_.At(i + 1) == "*" && !has_value) {
        word = tokens_.Partner(i) - 1;
        has_value = true;
      } else if (tokens_.IsAny(i, {"(", "[", "{", "=", ":", ",", ";"})) {
        if (text == "(" && !has_value && piece.parameters == 0) piece.parameters = i;
        if (text == "{" && tokens_.At(piece.first) == "enum") AddWordsAfter({"{", ","}, i, piece);
        if (word >= 0 && tokens_.At(word) != "enum") piece.names.push_back(word);
        word = -1;
        has_value = text != "," && text != "{" && (has_value || text == "=" || text == ":");
      }
    }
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
        Split(i + 1, std::min(tokens_.Partner(i), end), index);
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
  splitter.Split(0, tokens.size(), /*owner=*/-1);
  return splitter.pieces();
}

}  // namespace gpubench::worker
