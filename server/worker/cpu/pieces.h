// A preprocessed source, divided into the parts that can be left out one by one.
#pragma once

#include <string>
#include <vector>

#include "server/worker/cpu/tokens.h"

namespace gpubench::worker {

// A declaration in a namespace or a class, or the body of a function.
struct Piece {
  // Its first and its last token.
  int first = 0;
  int last = 0;
  // For a body: the piece that is its whole function.
  int function = -1;
  // For a member: the piece that is its class.
  int owner = -1;
  // For a declaration: the tokens by whose text other code refers to it.
  std::vector<int> names{};
  // For a function: the bracket that opens its parameters.
  int parameters = 0;

  bool is_body() const { return function >= 0; }
};

// Whether the token is the user's, and neither a system header's nor the thunk's.
bool IsUsers(const Token& token);

// Those of the user's code. A piece comes before the pieces within it. Empty if the brackets do not
// match.
std::vector<Piece> SplitIntoPieces(const Tokens& tokens);

}  // namespace gpubench::worker
