#include "server/common/arch.h"

#include <fmt/format.h>

#include <charconv>

namespace gpubench {

std::string Arch::Name() const {
  if (features == Features::kPortable) return fmt::format("sm_{}", number);
  return fmt::format("sm_{}{}", number, features == Features::kFamily ? 'f' : 'a');
}

bool Arch::RunsOn(int gpu) const {
  if (features == Features::kSpecific) return gpu == number;
  // sm_101 is the name that CUDA 12 has for sm_110, which is a family of its own.
  const auto family = [](int of) { return of == 101 ? 11 : of / 10; };
  return gpu >= number && (features == Features::kPortable || family(gpu) == family(number));
}

std::optional<Arch> ReadArch(const std::string& text) {
  Arch arch;
  if (text.starts_with("sm_"))
    std::from_chars(text.data() + 3, text.data() + text.size(), arch.number);
  if (text.ends_with('a')) arch.features = Arch::Features::kSpecific;
  if (text.ends_with('f') && arch.number >= 100) arch.features = Arch::Features::kFamily;
  return arch.number >= 10 && text == arch.Name() ? std::optional(arch) : std::nullopt;
}

}  // namespace gpubench
