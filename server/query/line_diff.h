// The difference between two texts.
#pragma once

#include <string>
#include <vector>

namespace gpubench::query {

struct DiffLine {
  // '-', '+' or ' '.
  char sign;
  // Counted from 0; negative for the text that lacks the line.
  int old_index;
  int new_index;
  // Whether lines that are the same are left out between it and the line before.
  bool follows_gap;
  std::string text;
};

// The changed lines, and those around them. Each line of both texts must end with a line feed.
std::vector<DiffLine> DiffLines(const std::string& old_text, const std::string& new_text);

}  // namespace gpubench::query
