// Just enough of C++'s tokens to find CUDA's own syntax in a preprocessor's output.
#pragma once

#include <string_view>
#include <vector>

namespace gpubench::worker {

// A word, a number, a literal, "::", "->", or any other single character.
struct Token {
  std::string_view text;
  // Whether it stands in one of the system's headers.
  bool system;

  bool IsWord() const;
  bool IsString() const { return text.ends_with('"'); }
};

// The tokens are views of `preprocessed`. Line markers and pragmas give none.
std::vector<Token> Tokenize(std::string_view preprocessed);

}  // namespace gpubench::worker
