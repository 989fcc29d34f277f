#include "proto/common/process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <future>

#include "proto/common/error.h"
#include "proto/common/spawn.h"

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace gpubench {
namespace {

std::filesystem::path& GivenPrefix() {
  static std::filesystem::path prefix;
  return prefix;
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) throw SystemError("Cannot create a pipe");
  read = Fd(ends[0]);
  write = Fd(ends[1]);
}

std::string Exit::Describe() const {
  if (code == kUnknown) return "a signal or an exit code";
  if (signal != 0) return fmt::format("signal {} ({})", signal, ::strsignal(signal));
  return fmt::format("exit code {}", code);
}

Child::Child(const Command& command)
    : pid_(Spawn(command)), leads_group_(command.group != Command::Group::kInherit) {}

Child::~Child() {
  Signal(SIGKILL);
  Reap(0);
}

void Child::Signal(int signal) const {
  if (!exit_) ::kill(leads_group_ ? -pid_ : pid_, signal);
}

Exit Child::Wait() { return Reap(0).value_or(Exit{}); }

Exit Child::WaitAndKillGroup() {
  // Until the child is reaped, no other group can get its number.
  siginfo_t ended{};
  while (!exit_ && ::waitid(P_PID, pid_, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  Signal(SIGKILL);
  return Wait();
}

std::optional<Exit> Child::Poll() { return Reap(WNOHANG); }

std::optional<Exit> Child::Reap(int flags) {
  while (!exit_) {
    int status = 0;
    const pid_t reaped = ::waitpid(pid_, &status, flags);
    if (reaped == 0) break;
    if (reaped < 0) {
      if (errno != EINTR) exit_ = Exit{.code = -1};
    } else {
      exit_ = WIFSIGNALED(status) ? Exit{.signal = WTERMSIG(status)}
                                  : Exit{.code = WEXITSTATUS(status)};
    }
  }
  return exit_;
}

Captured Capture(Command command) {
  Pipe out;
  Pipe err;
  command.out = out.write.get();
  command.err = err.write.get();
  Child child(command);
  out.write.Close();
  err.write.Close();
  auto errors = std::async(std::launch::async, ReadAll, err.read.get());
  std::string output = ReadAll(out.read.get());
  return {.exit = child.Wait(), .out = std::move(output), .err = errors.get()};
}

void SetInstallPrefix(std::filesystem::path prefix) { GivenPrefix() = std::move(prefix); }

std::filesystem::path InstallPrefix() {
  if (!GivenPrefix().empty()) return GivenPrefix();
#ifdef __APPLE__
  std::array<char, 4096> path{};
  std::uint32_t size = path.size();
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.data()).parent_path().parent_path();
#else
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
#endif
}

}  // namespace gpubench
