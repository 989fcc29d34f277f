#include "server/suite/arch.h"

#include <algorithm>

#include "proto/common/error.h"

namespace gpubench::suite {

Arch ParseArch(const std::string& text) {
  if (const std::optional<Arch> arch = ReadArch(text)) return *arch;
  throw Invalid(R"("{}" is not an architecture. Write it like sm_80, sm_90a or sm_100f.)", text);
}

std::optional<std::string> BuildArch(const std::vector<std::string>& required,
                                     const std::string& available) {
  if (required.empty() || (available == "cpu" && std::ranges::count(required, "cpu") > 0))
    return available;
  for (const std::string& arch : required) {
    if (arch == "cpu" || available == "cpu") continue;
    const Arch need = ParseArch(arch);
    if (need.RunsOn(ParseArch(available).number))
      return need.features == Arch::Features::kPortable ? available : arch;
  }
  return std::nullopt;
}

}  // namespace gpubench::suite
