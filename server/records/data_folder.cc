#include "server/records/data_folder.h"

#include "proto/common/error.h"

namespace gpubench::records {

void DataFolder::RequireRoom(std::uint64_t bytes) const {
  const std::uint64_t room = FreeBytes();
  if (room >= reserve_ + bytes) return;
  throw Error(
      Code::kResourceExhausted,
      "The daemon's disk is full: {} MiB are free, and it keeps {} in reserve. This was not "
      "stored. Its operator must make room, as with `gpubench admin prune`.",
      room >> 20, reserve_ >> 20);
}

}  // namespace gpubench::records
