// Ctrl-C as a request to tidy up.
#pragma once

#include <csignal>
#include <functional>
#include <thread>

#include "proto/common/process.h"

namespace gpubench::client {

// Catches the first SIGINT in its lifetime; a second ends the process. One may exist at a time.
class Interrupt {
 public:
  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  // Waits for an action that has begun.
  ~Interrupt();

  // Has another thread do `action` when the signal comes, or at once if it already has. The action
  // must not throw. Call this once at most.
  void Then(std::function<void()> action);

  static bool Happened();

 private:
  Pipe pipe_;
  struct sigaction previous_{};
  std::thread thread_;
};

}  // namespace gpubench::client
