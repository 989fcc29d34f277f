#include "server/worker/cuda/ptxas_log.h"

#include <charconv>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string_view>
#include <utility>

namespace gpubench::worker::cuda {
namespace {

// The number that stands just before `words`.
std::optional<std::uint32_t> NumberBefore(std::string_view line, std::string_view words) {
  const std::size_t end = line.find(words);
  if (end == std::string_view::npos || end == 0) return std::nullopt;
  const std::size_t start = line.find_last_not_of("0123456789", end - 1) + 1;
  std::uint32_t number = 0;
  if (std::from_chars(&line[start], &line[end], number).ec != std::errc()) return std::nullopt;
  return number;
}

}  // namespace

std::map<std::string, wire::Resources> TakeResources(std::string& log) {
  constexpr std::string_view kHeading = "Function properties for ";
  std::map<std::string, wire::Resources> resources;
  std::istringstream lines(std::exchange(log, ""));
  std::string function;
  for (std::string line; std::getline(lines, line);) {
    // nvcc and NVRTC begin this line differently, and neither as they do the others.
    if (const auto stores = NumberBefore(line, " bytes spill stores");
        stores && line.find(" bytes stack frame") != std::string::npos) {
      resources[function].set_spill_bytes(*stores +
                                          NumberBefore(line, " bytes spill loads").value_or(0));
    } else if (!line.starts_with("ptxas info") && !line.starts_with("nvlink info")) {
      log += line + "\n";
    } else if (const std::size_t at = line.find(kHeading); at != std::string::npos) {
      function = line.substr(at + kHeading.size());
      // nvlink has "for 'name':", and then the figures with what the kernel calls.
      if (function.starts_with('\'')) function = function.substr(1, function.rfind('\'') - 1);
    } else if (const auto registers = NumberBefore(line, " registers");
               registers && line.find("sed ") != std::string::npos) {
      resources[function].set_registers(*registers);
      resources[function].set_static_shared_bytes(NumberBefore(line, " bytes smem").value_or(0));
    }
  }
  return resources;
}

}  // namespace gpubench::worker::cuda
