#include "server/suite/arch.h"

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

std::optional<std::string> BuildArch(const std::string& required, const std::string& available) {
  if (required.empty()) return available;
  if (available == "cpu") return std::nullopt;
  const Arch need = ParseArch(required);
  const Arch have = ParseArch(available);
  if (need.specific) return have.number == need.number ? std::optional(required) : std::nullopt;
  return have.number >= need.number ? std::optional(available) : std::nullopt;
}

}  // namespace gpubench::suite
