// The file in which a daemon says that it holds its data folder. A lock would not do alone: on a
// network file system, locks may be local to each host.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace gpubench {

constexpr const char* kHolderFile = "holder";
// The exit code of a gpubenchd whose folder or socket another one has.
constexpr int kAlreadyRunning = 4;

struct Holder {
  // Of this process.
  static Holder Here();
  // Empty if `data` has no such file, or not a whole one.
  static std::optional<Holder> Of(const std::filesystem::path& data);

  // Containers of one kernel differ in their names but share its locks, and so count as one host.
  bool IsElsewhere() const;
  // The file's content, which always has the same length for one host.
  std::string Text() const;
  bool operator==(const Holder&) const = default;

  std::string host;
  std::string boot_id;
  // It grows every second, for as long as the daemon lives.
  std::uint64_t beats = 0;
};

}  // namespace gpubench
