#include "storage/database.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <absl/cleanup/cleanup.h>
#include <sqlite3.h>

#include <thread>

#include "proto/common/error.h"
#include "storage/query.h"

namespace gpubench::storage {
namespace {

constexpr int kApplicationId = 0x47505542;  // "GPUB"
constexpr int kBusyMilliseconds = 30'000;

// Each connection has a cache. And SQLite keeps the descriptors of closed ones for as long as any
// other is open.
std::size_t MostReaders() { return std::thread::hardware_concurrency() + 6; }

// The Read() that this thread is in, if any.
thread_local std::pair<const Database*, SQLite::Database*> reading;

// Looks through a connection that cannot write, not even to fold the log into the file.
int VersionOf(const std::filesystem::path& file, int newest) {
  if (!std::filesystem::exists(file)) return 0;
  SQLite::Database db(file.string(), SQLite::OPEN_READONLY, kBusyMilliseconds);
  const bool empty = db.execAndGet("SELECT count(*) FROM sqlite_schema").getInt() == 0;
  if (!empty && db.execAndGet("PRAGMA application_id").getInt() != kApplicationId) {
    throw Error(Code::kFailedPrecondition,
                "{} is not a gpubench database. Choose another --data folder.", file.string());
  }
  const int version = db.execAndGet("PRAGMA user_version").getInt();
  if (version > newest) {
    throw Error(
        Code::kFailedPrecondition,
        "{} has schema version {}, and this gpubenchd knows versions up to {}. Upgrade gpubenchd.",
        file.string(), version, newest);
  }
  return version;
}

Error Failed(const std::filesystem::path& file, const SQLite::Exception& error) {
  // Growing the log's index reports a full disk in its own way.
  if (error.getErrorCode() == SQLITE_FULL || error.getExtendedErrorCode() == SQLITE_IOERR_SHMSIZE) {
    return {Code::kResourceExhausted,
            "The daemon's disk is full, at {}. What was stored before is safe. Its operator must "
            "make room, as with `gpubench admin prune`.",
            file.string()};
  }
  return {Code::kInternal, "The database {} failed: {}.", file.string(), error.what()};
}

}  // namespace

Database::Database(std::filesystem::path file, std::span<const std::string_view> migrations)
    : file_(std::move(file)), idle_readers_(MostReaders()) {
  const auto newest = static_cast<int>(migrations.size());
  int version = 0;
  try {
    version = VersionOf(file_, newest);
    writer_ = Connect();
    writer_->exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
  } catch (const SQLite::Exception& error) {
    throw Failed(file_, error);
  }
  if (version == newest) return;
  Write([&](SQLite::Database& db) {
    for (const std::string_view script : migrations.subspan(version)) db.exec(std::string(script));
    db.exec(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId,
                        newest));
  });
}

Database::~Database() = default;

std::unique_ptr<SQLite::Database> Database::Connect() const {
  // A connection serves one thread at a time.
  auto db = std::make_unique<SQLite::Database>(
      file_.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX,
      kBusyMilliseconds);
  db->exec(
      "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864");
  return db;
}

void Database::Read(const Action& action) {
  if (reading.first == this) return action(*reading.second);
  std::unique_ptr<SQLite::Database> connection;
  {
    const MutexLock lock(readers_mutex_);
    while (idle_readers_.empty()) reader_freed_.wait(readers_mutex_);
    connection = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  const absl::Cleanup give_back = [&, outer = reading] {
    reading = outer;
    const MutexLock lock(readers_mutex_);
    idle_readers_.push_back(std::move(connection));
    reader_freed_.notify_one();
  };
  Transact(connection, "BEGIN", [&](SQLite::Database& db) {
    reading = {this, &db};
    action(db);
  });
}

void Database::Write(const Action& action) {
  const MutexLock lock(writer_mutex_);
  Transact(writer_, "BEGIN IMMEDIATE", action);
}

void Database::CopyTo(const std::filesystem::path& copy) {
  try {
    const std::unique_ptr<SQLite::Database> db = Connect();
    Query(*db, "VACUUM INTO ?").With(copy.string()).Run();
  } catch (const SQLite::Exception& error) {
    throw Failed(copy, error);
  }
}

std::uint64_t Database::Bytes() {
  std::uint64_t bytes = 0;
  Read([&](SQLite::Database& db) {
    bytes = db.execAndGet("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
                .getInt64();
  });
  return bytes;
}

void Database::Shrink() {
  // In steps, so that other writers get their turns, and the log stays short.
  for (bool more = true; more;) {
    Write([&](SQLite::Database& db) {
      const auto free_pages = [&] { return db.execAndGet("PRAGMA freelist_count").getInt64(); };
      const std::int64_t before = free_pages();
      db.exec("PRAGMA incremental_vacuum(1000)");
      more = free_pages() < before;
    });
  }
  // SQLite before 3.51.3 can corrupt the log if a checkpoint meets a write.
  const MutexLock lock(writer_mutex_);
  try {
    Connect()->exec("PRAGMA wal_checkpoint(PASSIVE)");
  } catch (const SQLite::Exception& error) {
    throw Failed(file_, error);
  }
}

void Database::Transact(std::unique_ptr<SQLite::Database>& connection, const char* begin,
                        const Action& action) {
  std::unique_ptr<SQLite::Database> db = std::move(connection);
  // On any exception the connection closes, which rolls the transaction back.
  try {
    if (!db) db = Connect();
    db->exec(begin);
    action(*db);
    db->exec("COMMIT");
  } catch (const SQLite::Exception& error) {
    throw Failed(file_, error);
  }
  connection = std::move(db);
}

}  // namespace gpubench::storage
