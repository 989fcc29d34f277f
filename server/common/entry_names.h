// The parts of a compiled variant's `entry`.
#pragma once

#include <string>

namespace gpubench {

// "ns::k<float>" of "ns::k<float>(int)".
inline std::string WithoutParameters(const std::string& entry) {
  if (!entry.ends_with(')')) return entry;
  std::size_t open = entry.size() - 1;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += static_cast<int>(entry[open] == ')') - static_cast<int>(entry[open] == '(');
  }
  return open == 0 ? entry : entry.substr(0, open);
}

// "k" of the same.
inline std::string BareName(const std::string& entry) {
  const std::string qualified = entry.substr(0, entry.find_first_of("<( "));
  return qualified.substr(qualified.rfind(':') + 1);
}

// A regular expression for the definition of a function that has this bare name. Its groups are
// what stands before the name, and the parameters.
inline std::string DefinitionPattern(const std::string& name) {
  return R"(([^;{}]*)\b\Q)" + name + R"(\E\s*\(([^;{}()]*)\)\s*\{)";
}

}  // namespace gpubench
