// Telling native code by its file's name.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace gpubench {

constexpr auto kNativeSourceEndings = std::to_array<std::string_view>(
    {".c",   ".cc",  ".cpp", ".cxx", ".cu", ".cuh", ".h",   ".hh",  ".hpp", ".hxx", ".inc",
     ".inl", ".ipp", ".tcc", ".ptx", ".S",  ".s",   ".pyx", ".pxd", ".rs",  ".f90", ".F90"});

inline bool IsNativeSource(std::string_view path) {
  return std::ranges::any_of(kNativeSourceEndings,
                             [&](std::string_view ending) { return path.ends_with(ending); });
}

inline bool IsSharedLibrary(std::string_view path) {
  return path.ends_with(".so") || path.find(".so.") != std::string_view::npos;
}

// Whether a compiler or a linker has made it.
inline bool IsBuildProduct(std::string_view path) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({".o", ".a", ".obj", ".cubin", ".fatbin"});
  return IsSharedLibrary(path) || std::ranges::any_of(kEndings, [&](std::string_view ending) {
           return path.ends_with(ending);
         });
}

}  // namespace gpubench
