// The keys at the top of a suite that is a Python file. They stand in a comment, so that they can
// be read without Python:
//
//   # /// gpubench
//   # files = ["*.py"]
//   # ///
#pragma once

#include <string>
#include <string_view>

namespace gpubench {

inline bool IsPythonSuite(std::string_view path) { return path.ends_with(".py"); }

// The comment as TOML, with each line at its own number. Empty if there is none. Throws an Error
// with kInvalidArgument, which names `path`, if it is never closed.
std::string SuiteHeader(std::string_view source, const std::string& path);

}  // namespace gpubench
