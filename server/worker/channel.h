// The worker's end of its conversation with the daemon.
#pragma once

#include <array>
#include <string>

#include "gpubench/worker/worker.pb.h"
#include "proto/common/file.h"

namespace gpubench::worker {

// Takes stdin and stdout for itself. Other code then reads /dev/null and prints to stderr,
// unbuffered, so that a crash loses nothing.
class Channel {
 public:
  Channel();
  // Carries on with the descriptors() that this process had before an exec.
  explicit Channel(std::array<int, 2> descriptors);

  std::array<int, 2> descriptors() const { return {in_.get(), out_.get()}; }

  // Ends the process if stdin has closed.
  wire::Request Receive();
  void Send(const wire::Reply& reply);

 private:
  Fd in_;
  Fd out_;
  std::string received_;
};

}  // namespace gpubench::worker
