#include "server/worker/cpu/host.h"

#include <unistd.h>

#include <fstream>

namespace gpubench::worker {

std::string ProcValue(const char* file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t value = line.find_first_not_of(" \t:", key.size());
    if (line.starts_with(key) && value != std::string::npos) return line.substr(value);
  }
  return "";
}

std::uint64_t MemoryBytes() { return ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE); }

std::uint64_t AvailableBytes() {
  return std::stoull(ProcValue("/proc/meminfo", "MemAvailable")) << 10;
}

std::uint64_t L2Bytes() {
  // The C library does not know it on ARM, where few processors have more than this.
  constexpr long kAssumed = 2 << 20;
  const long known = ::sysconf(_SC_LEVEL2_CACHE_SIZE);
  return known > 0 ? known : kAssumed;
}

}  // namespace gpubench::worker
