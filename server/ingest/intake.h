// What the uploads and posts that are arriving share.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

#include "proto/common/error.h"
#include "proto/common/mutex.h"
#include "server/records/data_folder.h"
#include "server/records/source_store.h"

namespace gpubench::ingest {

struct Intake {
  storage::Database& db;
  records::SourceStore& sources;
  const records::DataFolder& data;
  // As limits.upload_stall.
  Seconds patience;
  // How much all streams together have sent that is not stored yet.
  std::atomic<std::size_t> bytes = 0;
  // Held from looking for a post's other shards until it is stored.
  Mutex shards_mutex = {};
};

// One stream's part of Intake::bytes.
class IntakeShare {
 public:
  explicit IntakeShare(Intake& intake) : all_bytes_(intake.bytes) {}
  IntakeShare(const IntakeShare&) = delete;
  IntakeShare& operator=(const IntakeShare&) = delete;
  ~IntakeShare() { Release(); }

  // Throws an Error with kResourceExhausted if the daemon would hold too much.
  void Take(std::size_t bytes) {
    constexpr std::size_t kMaxBytes = std::size_t{1} << 30;
    bytes_ += bytes;
    if (all_bytes_.fetch_add(bytes) + bytes > kMaxBytes) {
      throw Error(Code::kResourceExhausted,
                  "The daemon is already receiving 1 GiB of files. Try again in a minute.");
    }
  }

  void Release() { all_bytes_ -= std::exchange(bytes_, 0); }

 private:
  std::atomic<std::size_t>& all_bytes_;
  std::size_t bytes_ = 0;
};

}  // namespace gpubench::ingest
