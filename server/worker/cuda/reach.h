// What a launcher or a kernel reaches of the code that was compiled with it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench::worker::cuda {

// A part of a library's host code.
struct Reach {
  // As Signature() gives them: of the symbols in that part, and of those that lie only outside it.
  std::set<std::string> reached;
  std::set<std::string> unreached;
  // Of its code and data. It does not depend on the rest of the library.
  std::string digest;
};

enum class Constructors : std::uint8_t { kLeftOut, kIncluded };

// All that `functions` refer to, directly or not, in object files that have a section for each
// function.
Reach ReachOf(const std::vector<std::string>& objects, const std::vector<std::string>& functions,
              Constructors constructors);

// Whether the kernel calls no function and uses no variable outside itself. Its machine code then
// does not depend on what else the PTX has.
bool IsSelfContained(std::string_view ptx, const std::string& kernel);

}  // namespace gpubench::worker::cuda
