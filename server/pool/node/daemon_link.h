// A node's end of node.proto, on this process's stdin and stdout.
#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "gpubench/worker/node.pb.h"
#include "proto/common/file.h"
#include "proto/common/mutex.h"

namespace gpubench::pool {

class DaemonLink {
 public:
  // Greets the daemon, and sends pulses from then on. There must be no other thread yet.
  DaemonLink();

  // Requested when the daemon hangs up, and when Slurm ends or has suspended the job.
  std::stop_token stop() const { return stop_.get_token(); }

  // Empty once stopped, or after so long a silence that the daemon's host must be gone.
  std::optional<wire::NodeRequest> Receive();

  // Does nothing once stopped. Thread-safe.
  void Send(const wire::NodeReply& reply);

 private:
  void Pulse();
  void Watch(const std::stop_token& own);

  Fd out_;
  Fd signals_;
  // Held while a reply is written.
  Mutex mutex_;
  std::string received_;
  std::stop_source stop_;
  std::jthread watch_;
};

}  // namespace gpubench::pool
