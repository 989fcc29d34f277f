// What a launcher or a kernel reaches of the code that was compiled with it.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench::worker::cuda {

// The symbols that `function` refers to, directly or not, in object files that have a section for
// each function.
std::set<std::string> SymbolsReached(const std::vector<std::string>& objects,
                                     const std::string& function);

// Whether the kernel calls no function and uses no variable outside itself. Its machine code then
// does not depend on what else the PTX has.
bool IsSelfContained(std::string_view ptx, const std::string& kernel);

}  // namespace gpubench::worker::cuda
