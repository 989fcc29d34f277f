#include "server/api/upload_watch.h"

#include <grpc/grpc.h>

#include "proto/common/error.h"
#include "server/common/sleep.h"

namespace gpubench::api {

UploadWatch::UploadWatch(grpc::ServerContext& call, std::function<void()> recheck, Seconds patience)
    : call_(call),
      recheck_(std::move(recheck)),
      patience_(patience),
      thread_([this](const std::stop_token& stop) { Watch(stop); }) {}

bool UploadWatch::Await(const std::function<bool()>& read) {
  waits_since_ = Clock::now();
  const bool has_piece = read();
  waits_since_ = Clock::time_point::max();
  if (has_ended_) throw Error(Code::kAborted, "The upload was ended.");
  // Nothing is stored on a token that was revoked within the last moments.
  if (!has_piece) recheck_();
  return has_piece;
}

void UploadWatch::Watch(const std::stop_token& stop) {
  try {
    while (Sleep(std::chrono::seconds(1), stop)) {
      recheck_();
      const Clock::time_point now = Clock::now();
      if (now - std::min(now, waits_since_.load()) < patience_) continue;
      throw Error(Code::kAborted,
                  "Nothing arrived for {:g} s, so the daemon dropped this upload. Send it again.",
                  patience_.count());
    }
  } catch (const Error& error) {
    has_ended_ = true;
    // Unlike TryCancel(), this tells the caller why. gRPC's header denies that, but its HTTP/2
    // transport does send the status, and bad_day_test.py holds it to that.
    grpc_call_cancel_with_status(call_.c_call(), static_cast<grpc_status_code>(error.code()),
                                 error.what(), nullptr);
  }
}

}  // namespace gpubench::api
