#include "server/suite/arch.h"

#include <algorithm>
#include <charconv>

#include "proto/error.h"

namespace gpubench::suite {

Arch ParseArch(const std::string& text) {
  Arch arch{.specific = text.ends_with('a')};
  if (text.starts_with("sm_"))
    std::from_chars(text.data() + 3, text.data() + text.size(), arch.number);
  if (arch.number < 10 || text != fmt::format("sm_{}{}", arch.number, arch.specific ? "a" : "")) {
    throw Invalid(R"("{}" is not an architecture. Write it like sm_80 or sm_90a.)", text);
  }
  return arch;
}

std::optional<std::string> BuildArch(const std::vector<std::string>& required,
                                     const std::string& available) {
  if (required.empty() || (available == "cpu" && std::ranges::count(required, "cpu") > 0))
    return available;
  for (const std::string& arch : required) {
    if (arch == "cpu" || available == "cpu") continue;
    const Arch need = ParseArch(arch);
    const Arch have = ParseArch(available);
    if (need.specific && have.number == need.number) return arch;
    if (!need.specific && have.number >= need.number) return available;
  }
  return std::nullopt;
}

}  // namespace gpubench::suite
