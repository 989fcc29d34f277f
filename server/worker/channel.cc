#include "server/worker/channel.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <iostream>

#include "proto/common/error.h"
#include "server/common/frame.h"

namespace gpubench::worker {
namespace {

constexpr std::array<int, 2> kNoDescriptors = {-1, -1};
std::array<int, 2> open_descriptors = kNoDescriptors;

int MoveAside(int fd, int replacement) {
  const int moved = ::fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (moved < 0 || ::dup2(replacement, fd) < 0)
    throw SystemError("Cannot take over stdin and stdout");
  return moved;
}

}  // namespace

Channel::Channel()
    : Channel({MoveAside(STDIN_FILENO, Fd(::open("/dev/null", O_RDONLY)).get()),
               MoveAside(STDOUT_FILENO, STDERR_FILENO)}) {}

Channel::Channel(std::array<int, 2> descriptors) : in_(descriptors[0]), out_(descriptors[1]) {
  for (const int fd : descriptors) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  open_descriptors = descriptors;
  // A child that kept them, such as a pool's, would hide this process's death from the daemon.
  [[maybe_unused]] static const int registered = ::pthread_atfork(nullptr, nullptr, [] {
    std::ranges::for_each(std::exchange(open_descriptors, kNoDescriptors), ::close);
  });
}

Channel::~Channel() { open_descriptors = kNoDescriptors; }

std::optional<wire::Request> Channel::Receive() {
  wire::Request request;
  while (!Unframe(received_, request)) {
    if (!ReadSome(in_.get(), received_)) return std::nullopt;
  }
  return request;
}

void Channel::Send(const wire::Reply& reply) {
  std::cout.flush();
  std::fflush(stdout);
  WriteAll(out_.get(), Frame(reply));
}

}  // namespace gpubench::worker
