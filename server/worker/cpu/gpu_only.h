// Tells code that needs a GPU from code that is wrong.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace gpubench::worker {

// Whether the library, named as after -l, is of use only on a GPU.
bool IsGpuLibrary(std::string_view name);

// Whether the header, named as in an #include, belongs to the toolkit or to such a library.
bool IsGpuHeader(std::string_view name);

// What a failed link has missed that only a GPU has, such as "inline PTX"; empty if it has missed
// nothing, or anything else.
std::string GpuOnlyInLinkLog(const std::string& log);

// What the cpu device lacks of the names that one build may use.
struct Lacks {
  // The headers that the suite's files include, and whether any of them was replaced by a stand-in.
  std::set<std::string> included;
  bool has_stand_ins = false;

  // Whether NVIDIA's compiler would know this name, which g++ does not.
  bool IsGpuOnly(std::string_view name) const;
  // Whether the word, with the token after it, is of a library whose header has a stand-in.
  bool IsOfLibrary(std::string_view word, std::string_view next) const;
  // Whether an error about this unknown name, which may be empty, could be the device's fault.
  bool MayBeLacking(std::string_view name, std::string_view message) const;
  // The header that declares the name, if that is not included; otherwise empty.
  std::string MissingHeaderOf(std::string_view name) const;
};

}  // namespace gpubench::worker
