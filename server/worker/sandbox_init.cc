#include "server/worker/sandbox_init.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "proto/common/error.h"
#include "proto/common/file.h"
#include "server/common/sandbox_init.h"
#include "server/worker/usage.h"

namespace gpubench::worker {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPulse(100);
constexpr int kKilled = sandbox_init::kSignalled + SIGKILL;

void CheckCaps(const Caps& caps, FolderUsage& folder) {
  const auto check = [](std::uint64_t used, std::uint64_t cap, int shift, std::string_view what,
                        std::string_view key) {
    if (used <= cap) return;
    throw Error(Code::kResourceExhausted,
                "It had more than the {} {} that this daemon allows. Its operator sets limits.{}.",
                cap >> shift, what, key);
  };
  const ProcessUsage usage = UsageOfProcesses();
  check(usage.threads, caps.processes, 0, "processes and threads", "processes");
  check(usage.bytes, caps.memory_bytes, 20, "MiB of memory", "memory");
  check(folder.Bytes(), caps.disk_bytes, 20, "MiB of files", "disk");
}

// Ends this process if the worker is among those that have ended.
void Reap(pid_t worker) {
  int status = 0;
  for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended != worker) continue;
    ::_exit(WIFSIGNALED(status) ? sandbox_init::kSignalled + WTERMSIG(status)
                                : WEXITSTATUS(status));
  }
}

[[noreturn]] void Guard(pid_t worker, const sigset_t& heeded, const Caps& caps,
                        FolderUsage& folder) {
  const Fd signals(::signalfd(-1, &heeded, SFD_NONBLOCK));
  WriteAll(STDIN_FILENO, "!");
  for (auto due = Clock::now() + kPulse;;) {
    std::array<pollfd, 2> fds = {{{STDIN_FILENO, POLLRDHUP, 0}, {signals.get(), POLLIN, 0}}};
    if (::poll(fds.data(), fds.size(), kPulse.count()) < 0) throw SystemError("Cannot keep watch");
    signalfd_siginfo signal{};
    // Only a sender outside the sandbox has no pid in it.
    if (::read(signals.get(), &signal, sizeof(signal)) > 0 && signal.ssi_pid == 0)
      ::kill(-1, signal.ssi_signo == sandbox_init::kPause ? SIGSTOP : SIGCONT);
    Reap(worker);
    if (fds[0].revents != 0) ::_exit(kKilled);
    if (Clock::now() < due) continue;
    CheckCaps(caps, folder);
    due = Clock::now() + kPulse;
  }
}

// Whatever keeps the init process from looking ends the sandbox, as a passed limit does.
[[noreturn]] void Abort(std::string_view reason, FolderUsage& folder) {
  ::kill(-1, SIGKILL);
  while (::wait(nullptr) > 0) {
  }
  folder.EmptyIfTooLarge();
  // The pipe may be full, and the daemon not reading.
  pollfd log{STDERR_FILENO, POLLOUT, 0};
  ::poll(&log, 1, 1000);
  ::fcntl(STDERR_FILENO, F_SETFL, O_NONBLOCK);
  const std::string line = fmt::format("gpubench: {}\n", reason);
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, line.data(), line.size());
  ::_exit(kKilled);
}

void BecomeWorker(const sigset_t& heeded, const Caps& caps) {
  ::setsid();
  ::sigprocmask(SIG_UNBLOCK, &heeded, nullptr);
  ::prctl(PR_SET_DUMPABLE, 1);
  // If the host runs out of memory first, the daemon is not the one to go.
  WriteFile("/proc/self/oom_score_adj", "1000");
  // These two hold between the init process's looks. Some room above its limit lets it name the
  // cause.
  const rlimit processes{2 * caps.processes, 2 * caps.processes};
  ::setrlimit(RLIMIT_NPROC, &processes);
  const rlimit file{caps.disk_bytes, caps.disk_bytes};
  ::setrlimit(RLIMIT_FSIZE, &file);
}

}  // namespace

void ForkUnderSandboxInit(const Caps& caps) {
  // Anywhere else, kill(-1) would reach all of the user's processes.
  if (::getpid() != 1) throw Invalid("The init process must be the first process of a sandbox.");
  sigset_t heeded;
  sigemptyset(&heeded);
  for (const int signal : {sandbox_init::kPause, sandbox_init::kResume, SIGCHLD})
    sigaddset(&heeded, signal);
  ::sigprocmask(SIG_BLOCK, &heeded, nullptr);
  ::prctl(PR_SET_DUMPABLE, 0);
  FolderUsage folder(caps.folder, caps.disk_bytes);
  folder.EmptyIfTooLarge();
  const pid_t worker = ::fork();
  if (worker < 0) throw SystemError("Cannot start the worker");
  if (worker == 0) return BecomeWorker(heeded, caps);
  try {
    Guard(worker, heeded, caps, folder);
  } catch (const std::exception& error) {
    Abort(error.what(), folder);
  }
}

}  // namespace gpubench::worker
