#include "server/worker/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <sstream>
#include <string>

#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::worker {
namespace {

// 0 for a process that has ended.
pid_t ParentOf(const std::filesystem::path& process) {
  const Fd file(::open((process / "stat").c_str(), O_RDONLY));
  std::string stat;
  ReadSome(file.get(), stat);
  // The state and the parent follow the name, which may hold any character.
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

// A child's own children become this process's when it dies, so this takes a generation at a time.
void KillDescendants() {
  for (bool has_killed = true; has_killed && ::waitpid(-1, nullptr, WNOHANG) >= 0;) {
    has_killed = false;
    for (const std::filesystem::path& process : std::filesystem::directory_iterator("/proc")) {
      const auto pid = static_cast<pid_t>(std::strtol(process.filename().c_str(), nullptr, 10));
      if (pid == 0 || ParentOf(process) != ::getpid() || ::kill(pid, SIGKILL) != 0) continue;
      ::waitpid(pid, nullptr, 0);
      has_killed = true;
    }
  }
}

// Returns the worker's status.
int AwaitEnd(pid_t worker) {
  sigset_t deaths;
  sigemptyset(&deaths);
  sigaddset(&deaths, SIGCHLD);
  const Fd signals(::signalfd(-1, &deaths, SFD_NONBLOCK));
  for (int status = 0;;) {
    std::array<pollfd, 2> fds = {{{STDIN_FILENO, POLLRDHUP, 0}, {signals.get(), POLLIN, 0}}};
    ::poll(fds.data(), fds.size(), -1);
    const bool has_hung_up = fds[0].revents != 0;
    if (has_hung_up) ::kill(worker, SIGKILL);
    std::string ignored;
    ReadSome(signals.get(), ignored);
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, has_hung_up ? 0 : WNOHANG)) > 0;) {
      if (ended == worker) return status;
    }
  }
}

}  // namespace

void ForkUnderSupervisor(Fd status_pipe) {
  // A signal to the whole group ends only the worker, so that this process can still clean up.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, &before);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t supervisor = ::getpid();
  const pid_t worker = ::fork();
  if (worker < 0) throw SystemError("Cannot start the worker");
  if (worker == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != supervisor) ::_exit(1);
    ::sigprocmask(SIG_SETMASK, &before, nullptr);
    return;
  }
  // The daemon may die while it has this group paused.
  ::prctl(PR_SET_PDEATHSIG, SIGCONT);
  const int status = AwaitEnd(worker);
  KillDescendants();
  if (status_pipe) {
    [[maybe_unused]] const ssize_t written = ::write(status_pipe.get(), &status, sizeof status);
    ::_exit(0);
  }
  if (WIFSIGNALED(status)) {
    sigdelset(&all, WTERMSIG(status));
    ::sigprocmask(SIG_SETMASK, &all, nullptr);
    ::raise(WTERMSIG(status));
  }
  ::_exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

}  // namespace gpubench::worker
