// The folder that holds the database and the caches, and the room that is left on its disk.
#pragma once

#include <cstdint>
#include <filesystem>

#include "server/records/scratch.h"

namespace gpubench::records {

constexpr const char* kDatabaseFile = "gpubench.db";

// Thread-safe.
class DataFolder {
 public:
  // The caller has locked `path`. `reserve` is limits.disk_reserve, in bytes.
  DataFolder(std::filesystem::path path, std::uint64_t reserve)
      : path_(std::move(path)), reserve_(reserve), scratch_(path_ / "scratch") {}

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& scratch() const { return scratch_.path(); }
  std::uint64_t reserve() const { return reserve_; }
  std::uint64_t FreeBytes() const { return std::filesystem::space(path_).available; }

  // Throws an Error with kResourceExhausted unless `bytes` more would leave the disk its reserve.
  // The reserve lets queued runs finish, and admins revoke and prune.
  void RequireRoom(std::uint64_t bytes = 0) const;

 private:
  const std::filesystem::path path_;
  const std::uint64_t reserve_;
  const Scratch scratch_;
};

}  // namespace gpubench::records
