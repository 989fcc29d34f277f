#include "server/ingest/intake.h"

#include "proto/common/error.h"

namespace gpubench::runs {

void RequireRoom(const Context& context, std::size_t bytes) {
  const std::uintmax_t room = std::filesystem::space(context.data).available;
  if (room >= context.limits.disk_reserve + bytes) return;
  throw Error(
      Code::kResourceExhausted,
      "The daemon's disk is full: {} MiB are free, and it keeps {} in reserve. This was not "
      "stored. Its operator must make room, as with `gpubench admin prune`.",
      room >> 20, context.limits.disk_reserve >> 20);
}

void Intake::Take(std::size_t bytes) {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 30;
  bytes_ += bytes;
  if (context_.intake_bytes.fetch_add(bytes) + bytes > kMaxBytes) {
    throw Error(Code::kResourceExhausted,
                "The daemon is already receiving 1 GiB of files. Try again in a minute.");
  }
}

void Intake::Release() { context_.intake_bytes -= std::exchange(bytes_, 0); }

}  // namespace gpubench::runs
