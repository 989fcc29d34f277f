#include "proto/common/spawn.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>
#include <sstream>

#include "proto/common/environment.h"
#include "proto/common/error.h"

#ifdef __APPLE__
extern char** environ;
#endif

namespace gpubench {
namespace {

std::vector<std::string> EnvironmentWith(const std::vector<std::string>& changes) {
  std::vector<std::string> entries = changes;
  for (char* const* inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const auto replaces = [name = entry.substr(0, entry.find('=') + 1)](const std::string& change) {
      return change.starts_with(name);
    };
    if (std::ranges::none_of(changes, replaces)) entries.emplace_back(entry);
  }
  return entries;
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// What execve() takes.
struct Image {
  const char* path;
  char* const* argv;
  char* const* environment;
};

// The next two functions run in the child, which shares its parent's memory. They may make system
// calls, but not allocate or lock.

bool CloseOnExecAbove(int last_kept) {
#ifdef __APPLE__
  for (int fd = last_kept + 1; fd < ::getdtablesize(); ++fd) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
  return true;
#else
  // Only the open ones, since a container may allow a billion.
  const int listing = ::open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) std::array<char, 4096> entries;
  long size = 0;
  while ((size = ::syscall(SYS_getdents64, listing, entries.data(), entries.size())) > 0) {
    for (long at = 0; at < size; at += reinterpret_cast<dirent64*>(&entries[at])->d_reclen) {
      const char* name = &entries[at] + offsetof(dirent64, d_name);
      int fd = 0;
      std::from_chars(name, name + std::strlen(name), fd);
      if (fd > last_kept) ::fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
  }
  return size == 0;
#endif
}

// If the program cannot start, errno is written to `report`.
[[noreturn]] void BecomeProgram(const Command& command, const Image& image, int report) {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  // Each is first moved above the standard ones, since it may be another of them.
  report = ::fcntl(report, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  std::array sources = {command.in, command.out, command.err};
  for (int& fd : sources)
    fd = ::fcntl(fd < 0 ? ::open("/dev/null", O_RDWR) : fd, F_DUPFD, STDERR_FILENO + 1);
  sigset_t none;
  sigemptyset(&none);
  const bool is_ready = ::dup2(sources[0], STDIN_FILENO) >= 0 &&
                        ::dup2(sources[1], STDOUT_FILENO) >= 0 &&
                        ::dup2(sources[2], STDERR_FILENO) >= 0 && CloseOnExecAbove(STDERR_FILENO) &&
                        (command.directory.empty() || ::chdir(command.directory.c_str()) == 0) &&
                        (command.group != Command::Group::kOwn || ::setpgid(0, 0) == 0) &&
                        (command.group != Command::Group::kOwnSession || ::setsid() >= 0) &&
                        ::sigprocmask(SIG_SETMASK, &none, nullptr) == 0;
  if (is_ready) ::execve(image.path, image.argv, image.environment);
  const int error = errno;
  [[maybe_unused]] const ssize_t written = ::write(report, &error, sizeof(error));
  ::_exit(127);
}

// Not fork(), which would copy the page tables of a large daemon for every worker. Not
// posix_spawn(), which in glibc 2.28 can neither change the folder nor close all descriptors.
pid_t StartChild(const Command& command, const Image& image, int report) {
  // No handler of the parent's may run in the child.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = ::vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) BecomeProgram(command, image, report);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

}  // namespace

std::filesystem::path FindOnPath(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  std::istringstream folders(Variable("PATH").empty() ? "/bin:/usr/bin" : Variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path program = std::filesystem::path(folder) / name;
    std::error_code unreadable;
    if (is_regular_file(program, unreadable) && ::access(program.c_str(), X_OK) == 0)
      return program;
  }
  return {};
}

pid_t Spawn(const Command& command) {
  const std::filesystem::path program = FindOnPath(command.argv.at(0));
  std::vector<std::string> argv = command.argv;
  std::vector<std::string> environment = EnvironmentWith(command.environment);
  Pipe report;
  const pid_t pid =
      StartChild(command, {program.c_str(), Pointers(argv).data(), Pointers(environment).data()},
                 report.write.get());
  if (pid < 0) throw SystemError("Cannot start " + argv[0]);
  report.write.Close();
  const std::string error = ReadAll(report.read.get());
  if (error.empty()) return pid;
  ::waitpid(pid, nullptr, 0);
  std::memcpy(&errno, error.data(), sizeof(errno));
  throw SystemError("Cannot start " + argv[0], errno == ENOENT ? Code::kNotFound : Code::kInternal);
}

}  // namespace gpubench
