#include "client/rpc/private_daemon.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>
#include <utility>

#include "proto/digest.h"
#include "proto/error.h"
#include "proto/process.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// How gpubenchd says that another one holds the data folder.
constexpr int kDataFolderBusy = 4;
// The first start on a host with many GPUs has to wake all of them.
constexpr auto kLongestStart = 60s;

fs::path SocketFor(const fs::path& home) {
  std::string inside = home / "socket" / "daemon";
  // gRPC reads the address as a URI, where other characters have meanings.
  const bool plain = std::ranges::all_of(inside, [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_');
  });
  if (plain && inside.size() < sizeof(sockaddr_un::sun_path)) return {std::move(inside)};
  // Not TMPDIR, which may be deep too, and may differ between two clients of one daemon.
  return fmt::format("/tmp/gpubench-{}/{}", ::geteuid(), Digest(inside).substr(0, 32));
}

void CreatePrivateFolder(const fs::path& folder) {
  std::error_code reported_by_mkdir;
  fs::create_directories(folder.parent_path(), reported_by_mkdir);
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
    throw Error(Code::kUnavailable, "{}. Set GPUBENCH_HOME to a folder that you can write.",
                SystemError("Cannot create " + folder.string()).what());
  }
}

// The log, for a new daemon's stderr. The lock goes with the descriptor, so the system releases it
// just when that daemon has ended.
Fd OpenLog(const fs::path& path) {
  Fd log(::open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log) throw SystemError("Cannot write " + path.string(), Code::kUnavailable);
  ::flock(log.get(), LOCK_SH);
  return log;
}

Child Spawn(const Command& command) {
  try {
    return Child(command);
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
    throw Error(Code::kUnavailable,
                "No server is named, and gpubenchd is neither beside gpubench nor on PATH. Name "
                "one with --server HOST:PORT or GPUBENCH_SERVER, or install gpubenchd.");
  }
}

}  // namespace

std::string DaemonProgram() {
  const fs::path beside = InstallPrefix() / "bin/gpubenchd";
  return ::access(beside.c_str(), X_OK) == 0 ? beside : beside.filename();
}

bool IsListening(const fs::path& socket) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  socket.string().copy(address.sun_path, sizeof(address.sun_path) - 1);
  const Fd fd(::socket(AF_UNIX, SOCK_STREAM, 0));
  return ::connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
}

PrivateDaemon::PrivateDaemon(fs::path home, std::string program)
    : home_(std::move(home)),
      log_(home_ / "daemon.log"),
      socket_(SocketFor(home_)),
      program_(std::move(program)) {}

bool PrivateDaemon::IsRunning() const {
  const fs::path folder = socket_.parent_path();
  struct stat status{};
  if (::lstat(folder.c_str(), &status) != 0) return false;
  // Whoever reaches the socket runs code as this user, and whoever owns it gets the sources.
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() || (status.st_mode & 077) != 0) {
    throw Error(Code::kPermissionDenied,
                "{} is not a folder that only you can use, so the private daemon's socket would "
                "not be safe there. Remove it, or set GPUBENCH_HOME to a short, plain path.",
                folder.string());
  }
  return IsListening(socket_);
}

void PrivateDaemon::Start() const {
  CreatePrivateFolder(home_);
  CreatePrivateFolder(socket_.parent_path());
  const auto deadline = std::chrono::steady_clock::now() + kLongestStart;
  const auto late = [&] { return std::chrono::steady_clock::now() > deadline; };
  for (auto pause = 50ms; !IsRunning(); pause = std::min(2 * pause, 1000ms)) {
    const Fd log = OpenLog(log_);
    const off_t log_start = ::lseek(log.get(), 0, SEEK_END);
    Child daemon = Spawn({.argv = {program_, "--data", home_ / "data", "--listen",
                                   "unix:" + socket_.string(), "--idle-exit", "10m"},
                          .directory = home_,
                          .err = log.get(),
                          .group = Command::Group::kOwnSession});
    std::optional<Exit> exit;
    while (!(exit = daemon.Poll()) && !late()) {
      if (IsListening(socket_)) return daemon.Detach();
      std::this_thread::sleep_for(5ms);
    }
    if (!exit || exit->code != kDataFolderBusy || late()) {
      ::lseek(log.get(), log_start, SEEK_SET);
      throw Error(Code::kUnavailable, "The private daemon {}:\n{}Its log is {}.",
                  exit ? "ended with " + exit->Describe() : "took too long to start",
                  ReadAll(log.get()), log_.string());
    }
    // The other daemon is about to listen, or about to leave.
    std::this_thread::sleep_for(pause);
  }
}

bool PrivateDaemon::HasProcess() const {
  const Fd log(::open(log_.c_str(), O_RDWR | O_CLOEXEC));
  return log && ::flock(log.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace gpubench::client
