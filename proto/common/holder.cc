#include "proto/common/holder.h"

#include <fmt/format.h>

#include <fstream>

#include "proto/common/environment.h"

namespace gpubench {

Holder Holder::Here() {
  Holder here{.host = HostName(), .boot_id = "unknown"};
  std::ifstream("/proc/sys/kernel/random/boot_id") >> here.boot_id;
  return here;
}

std::optional<Holder> Holder::Of(const std::filesystem::path& data) {
  Holder holder;
  std::ifstream file(data / kHolderFile);
  file >> holder.beats >> holder.boot_id >> std::ws;
  return std::getline(file, holder.host) ? std::optional(holder) : std::nullopt;
}

bool Holder::IsElsewhere() const {
  const Holder here = Here();
  return host != here.host && boot_id != here.boot_id;
}

std::string Holder::Text() const { return fmt::format("{:012} {} {}\n", beats, boot_id, host); }

}  // namespace gpubench
