// The worker's end of its conversation with the daemon.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "gpubench/worker/worker.pb.h"
#include "proto/common/file.h"

namespace gpubench::worker {

// Takes stdin and stdout for itself. Other code then reads /dev/null and prints to stderr. One may
// exist at a time.
class Channel {
 public:
  Channel();
  // Takes these two instead, such as the descriptors() that this process had before an exec.
  explicit Channel(std::array<int, 2> descriptors);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  std::array<int, 2> descriptors() const { return {in_.get(), out_.get()}; }

  // Empty once the daemon has hung up.
  std::optional<wire::Request> Receive();
  void Send(const wire::Reply& reply);

 private:
  Fd in_;
  Fd out_;
  std::string received_;
};

}  // namespace gpubench::worker
