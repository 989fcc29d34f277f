// The one SQLite file that holds everything which the daemon has acknowledged.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "proto/common/mutex.h"

namespace SQLite {
class Database;
}

namespace gpubench::storage {

// The scripts that lead from each version of the schema to the next, starting from an empty file.
std::span<const std::string_view> Migrations();

// Thread-safe: readers run beside each other and beside the one writer. Every method, and every
// function of this folder, throws an Error with kResourceExhausted when the disk is full, and one
// with kInternal when SQLite fails otherwise.
class Database {
 public:
  using Action = std::function<void(SQLite::Database&)>;

  // Creates the file or brings it up to date. One that a newer version wrote, or another program,
  // is refused with kFailedPrecondition and left as it is.
  explicit Database(std::filesystem::path file,
                    std::span<const std::string_view> migrations = Migrations());
  ~Database();

  // Runs `action` on one snapshot, which any Read() within it shares. Only so many threads read at
  // once, so `action` must not wait for a lock whose holder may be reading.
  void Read(const Action& action);

  // Runs `action` as one transaction, which is on disk when this returns.
  void Write(const Action& action);

  // Writes one snapshot as a new file that needs no other. Writers go on meanwhile.
  void CopyTo(const std::filesystem::path& copy);

  // With what is still only in its log.
  std::uint64_t Bytes();

  // Gives the room of what was deleted back to the disk.
  void Shrink();

 private:
  std::unique_ptr<SQLite::Database> Connect() const;
  // Leaves `connection` null if it throws.
  void Transact(std::unique_ptr<SQLite::Database>& connection, const char* begin,
                const Action& action);

  const std::filesystem::path file_;
  // Held through a write or a checkpoint.
  Mutex writer_mutex_;
  std::unique_ptr<SQLite::Database> writer_ ABSL_GUARDED_BY(writer_mutex_);
  Mutex readers_mutex_;
  std::condition_variable_any reader_freed_;
  // One for each further thread that may read, and null until it is first used.
  std::vector<std::unique_ptr<SQLite::Database>> idle_readers_ ABSL_GUARDED_BY(readers_mutex_);
};

}  // namespace gpubench::storage
