// Just enough of C++'s tokens to find CUDA's own syntax in a preprocessor's output.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

namespace gpubench::worker {

// A word, a number, a literal, "::", "->", or any other single character.
struct Token {
  std::string_view text;
  // Whether it stands in one of the system's headers.
  bool system;
  // As the last line marker has it, without the quotes.
  std::string_view file;
  int line;

  bool IsWord() const;
  bool IsString() const { return text.ends_with('"'); }
};

// The tokens are views of `preprocessed`. Line markers and pragmas give none.
class Tokens {
 public:
  explicit Tokens(std::string_view preprocessed);

  std::string_view text() const { return text_; }
  int size() const { return static_cast<int>(tokens_.size()); }
  const Token& token(int i) const { return tokens_[i]; }

  // Empty outside the text.
  std::string_view At(int i) const { return i >= 0 && i < size() ? tokens_[i].text : ""; }
  bool IsWord(int i) const { return i >= 0 && i < size() && tokens_[i].IsWord(); }
  bool IsAny(int i, std::initializer_list<std::string_view> texts) const;
  // The partner of the bracket at `i`, looking in direction `step`; `i` itself for other tokens.
  int Partner(int i, int step = 1) const;

 private:
  std::string_view text_;
  std::vector<Token> tokens_;
};

}  // namespace gpubench::worker
