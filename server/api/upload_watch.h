// Ends an upload whose sender has stalled, or whose token has stopped working. It would otherwise
// keep its share of the daemon's room from all others.
#pragma once

#include <grpcpp/grpcpp.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "proto/common/units.h"

namespace gpubench::api {

// It watches for as long as it lives, which must be within the call.
class UploadWatch {
 public:
  // `recheck` throws Error once the caller is no longer allowed.
  UploadWatch(grpc::ServerContext& call, std::function<void()> recheck, Seconds patience);

  // Runs `read`, which waits for the next piece, and gives its result. Only such a wait is a stall.
  bool Await(const std::function<bool()>& read);

 private:
  using Clock = std::chrono::steady_clock;

  void Watch(const std::stop_token& stop);

  grpc::ServerContext& call_;
  const std::function<void()> recheck_;
  const Seconds patience_;
  std::atomic<Clock::time_point> waits_since_ = Clock::time_point::max();
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace gpubench::api
