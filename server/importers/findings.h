// What reading a post's files has to tell the user.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/post.pb.h"

namespace gpubench::importers {

// A flag may be meant for just one of several files, so this is gathered over all of them.
struct Findings {
  std::vector<std::string> notices;
  // The keys of the options' maps that had an effect.
  std::set<std::string> used_units;
  std::set<std::string> used_directions;
  bool has_table = false;
  // A table has values of the same sort as the options' general unit: in that unit, or in another.
  bool agrees_with_unit = false;
  std::string other_unit;
};

// The notices, and a warning for each option that had no effect. Throws an Error with
// kInvalidArgument for one that contradicts the files.
std::vector<std::string> Conclude(const Findings& findings, const v1::ImportOptions& options);

}  // namespace gpubench::importers
