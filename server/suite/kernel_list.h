// A file that lists kernels.
#pragma once

#include <string>
#include <vector>

#include "gpubench/v1/suite.pb.h"

namespace gpubench::suite {

// A name or a glob.
struct Pattern {
  std::string text;
  // What an error about it starts with: "kernels.txt:3: ", or nothing.
  std::string origin;
};

// Throws Error if the list is not UTF-8, or is empty: that would otherwise select everything.
std::vector<Pattern> ReadKernelList(const v1::KernelList& list);

}  // namespace gpubench::suite
