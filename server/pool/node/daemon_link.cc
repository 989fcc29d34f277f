#include "server/pool/node/daemon_link.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "proto/common/error.h"
#include "server/common/frame.h"
#include "server/pool/slurm/job.h"

namespace gpubench::pool {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLookMilliseconds = 50;
constexpr std::chrono::milliseconds kPulse(500);
constexpr std::chrono::minutes kLongestSilence(5);

std::string SlurmVariable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) throw Invalid("It is started by gpubenchd, through Slurm.");
  return value;
}

}  // namespace

DaemonLink::DaemonLink() : out_(::dup(STDOUT_FILENO)) {
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t heeded;
  sigemptyset(&heeded);
  // After a suspension, time limits have run out that are no kernel's fault.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGCONT}) sigaddset(&heeded, signal);
  ::sigprocmask(SIG_BLOCK, &heeded, nullptr);
  signals_ = Fd(::signalfd(-1, &heeded, 0));
  WriteAll(out_.get(),
           fmt::format("{}{} {} {}\n", kGreeting, BuildName(), SlurmVariable("SLURM_JOB_ID"),
                       SlurmVariable("SLURMD_NODENAME")));
  watch_ = std::jthread([this](const std::stop_token& own) { Watch(own); });
}

void DaemonLink::Watch(const std::stop_token& own) {
  for (auto due = Clock::now() + kPulse; !own.stop_requested();) {
    std::array<pollfd, 2> fds = {{{STDIN_FILENO, POLLRDHUP, 0}, {signals_.get(), POLLIN, 0}}};
    if (::poll(fds.data(), fds.size(), kLookMilliseconds) > 0) break;
    if (Clock::now() < due) continue;
    Pulse();
    due = Clock::now() + kPulse;
  }
  stop_.request_stop();
}

std::optional<wire::NodeRequest> DaemonLink::Receive() {
  wire::NodeRequest request;
  auto heard = Clock::now();
  while (!Unframe(received_, request)) {
    if (stop_.stop_requested() || Clock::now() - heard > kLongestSilence) return std::nullopt;
    pollfd in{STDIN_FILENO, POLLIN, 0};
    if (::poll(&in, 1, kLookMilliseconds) <= 0) continue;
    const bool is_start = received_.empty();
    if (!ReadSome(STDIN_FILENO, received_)) return std::nullopt;
    heard = Clock::now();
    if (Unframe(received_, request)) break;
    // As in Allocation::Await().
    if (is_start) Pulse();
  }
  return request;
}

void DaemonLink::Pulse() {
  wire::NodeReply reply;
  reply.set_pulse(true);
  Send(reply);
}

void DaemonLink::Send(const wire::NodeReply& reply) {
  const MutexLock lock(mutex_);
  try {
    if (!stop_.stop_requested()) WriteAll(out_.get(), Frame(reply));
  } catch (const Error&) {
    stop_.request_stop();
  }
}

}  // namespace gpubench::pool
