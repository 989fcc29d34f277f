#include "server/common/host_fault.h"

#include <initializer_list>

#include "proto/common/error.h"
#include "proto/common/text.h"

namespace gpubench {
namespace {

// The first line of `text` that has one of `signs`; empty if none does.
std::string LineWith(std::string_view text, std::initializer_list<std::string_view> signs) {
  constexpr std::size_t kMaxLineBytes = 500;
  for (const std::string& line : Split(text, '\n')) {
    // Compilers and Python indent the source that they quote, which may have these words too.
    if (line.starts_with(' ') || line.starts_with('\t')) continue;
    for (const std::string_view sign : signs) {
      if (line.find(sign) != std::string::npos) return Abridge(ValidUtf8(line), kMaxLineBytes);
    }
  }
  return "";
}

}  // namespace

void ThrowIfSaysDiskFull(std::string_view said) {
  const std::string line = LineWith(said, {"No space left on device", "Disk quota exceeded"});
  if (line.empty()) return;
  throw Error(Code::kResourceExhausted,
              "A disk of the daemon's host is full: {}\nMake room there, and run it again.", line);
}

void ThrowIfCompilerStarved(std::string_view said) {
  // A build that passes one of the sandbox's limits does so on any day.
  if (said.find("that this daemon allows") != std::string_view::npos) return;
  ThrowIfSaysDiskFull(said);
  // These are the words of gcc, ld, nvcc, ptxas, NVRTC, make, the C library and Exit::Describe().
  const std::string line =
      LineWith(said, {"Killed signal terminated", "internal compiler error: Killed", "signal 9",
                      "] Killed", "] Error 137", "memory exhausted", "out of memory allocating",
                      "Catastrophic error: out of memory", "Memory allocation failure",
                      "NVRTC_ERROR_OUT_OF_MEMORY", "Cannot allocate memory",
                      "Resource temporarily unavailable", "Too many open files"});
  if (line.empty()) return;
  throw Error(Code::kResourceExhausted,
              "The daemon's host killed a compiler or denied it what it needs, most likely memory: "
              "{}\nFree some memory or lower `build_jobs`, and run it again.",
              line);
}

void ThrowIfDiskFull(const std::filesystem::path& folder) {
  constexpr std::uintmax_t kLeastBytes = 1 << 20;
  std::error_code unknown;
  // Some network file systems report no size at all.
  const std::filesystem::space_info space = std::filesystem::space(folder, unknown);
  if (unknown || space.capacity == 0 || space.available >= kLeastBytes) return;
  throw Error(Code::kResourceExhausted,
              "The daemon's disk is full, at {}. Make room there, and run it again.",
              folder.string());
}

}  // namespace gpubench
