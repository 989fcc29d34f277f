#include "client/commands/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <utility>

namespace gpubench::client {
namespace {

std::atomic<int> wake_fd = -1;
std::atomic<bool> interrupted = false;

void OnSignal(int /*signal*/) {
  const int saved = errno;
  interrupted = true;
  [[maybe_unused]] const ssize_t written = ::write(wake_fd, "!", 1);
  errno = saved;
}

}  // namespace

Interrupt::Interrupt() {
  wake_fd = pipe_.write.get();
  interrupted = false;
  struct sigaction action{};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  ::sigaction(SIGINT, &action, &previous_);
}

Interrupt::~Interrupt() {
  ::sigaction(SIGINT, &previous_, nullptr);
  wake_fd = -1;
  pipe_.write.Close();
  if (thread_.joinable()) thread_.join();
}

void Interrupt::Then(std::function<void()> action) {
  thread_ = std::thread([fd = pipe_.read.get(), action = std::move(action)] {
    char byte = 0;
    if (::read(fd, &byte, 1) == 1) action();
  });
}

bool Interrupt::Happened() { return interrupted; }

}  // namespace gpubench::client
