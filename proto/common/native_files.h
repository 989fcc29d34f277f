// Telling native code by its file's name.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace gpubench {

constexpr std::array<std::string_view, 14> kNativeSourceEndings = {
    ".c",  ".cc",  ".cpp", ".cxx", ".cu",  ".cuh", ".h",
    ".hh", ".hpp", ".inl", ".ptx", ".pyx", ".rs",  ".f90"};

inline bool IsNativeSource(std::string_view path) {
  return std::ranges::any_of(kNativeSourceEndings,
                             [&](std::string_view ending) { return path.ends_with(ending); });
}

inline bool IsSharedLibrary(std::string_view path) {
  return path.ends_with(".so") || path.find(".so.") != std::string_view::npos;
}

}  // namespace gpubench
