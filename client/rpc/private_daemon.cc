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

#include "client/format/text.h"
#include "proto/common/digest.h"
#include "proto/common/environment.h"
#include "proto/common/error.h"
#include "proto/common/findings.h"
#include "proto/common/holder.h"
#include "proto/common/process.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// The first start on a host with many GPUs has to wake all of them.
constexpr auto kLongestStart = 60s;
// A daemon names itself in its folder right after locking it.
constexpr auto kLongestUnnamedLock = 3s;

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

Child StartProgram(const Command& command) {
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
    : own_folder_(home / "hosts" / HostName()), program_(std::move(program)) {
  folder_ = ::access(own_folder_.c_str(), F_OK) == 0 ? own_folder_ : std::move(home);
}

fs::path PrivateDaemon::socket() const { return SocketFor(folder_); }

bool PrivateDaemon::IsRunning() const {
  const fs::path folder = socket().parent_path();
  struct stat status{};
  if (::lstat(folder.c_str(), &status) != 0) return false;
  // Whoever reaches the socket runs code as this user, and whoever owns it gets the sources.
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() || (status.st_mode & 077) != 0) {
    throw Error(Code::kPermissionDenied,
                "{} is not a folder that only you can use, so the private daemon's socket would "
                "not be safe there. Remove it, or set GPUBENCH_HOME to a short, plain path.",
                folder.string());
  }
  return IsListening(socket());
}

void PrivateDaemon::Start() {
  const auto start = std::chrono::steady_clock::now();
  const auto has_taken = [&](auto time) { return std::chrono::steady_clock::now() > start + time; };
  for (auto pause = 50ms; !IsRunning(); pause = std::min(2 * pause, 1000ms)) {
    CreatePrivateFolder(folder_);
    CreatePrivateFolder(socket().parent_path());
    const Fd said = OpenLog(log());
    const off_t log_start = ::lseek(said.get(), 0, SEEK_END);
    Child daemon = StartProgram({.argv = {program_, "--data", data(), "--listen",
                                          "unix:" + socket().string(), "--idle-exit", "10m"},
                                 .directory = folder_,
                                 .err = said.get(),
                                 .group = Command::Group::kOwnSession});
    std::optional<Exit> exit;
    while (!(exit = daemon.Poll()) && !has_taken(kLongestStart)) {
      if (IsListening(socket())) return daemon.Detach();
      std::this_thread::sleep_for(5ms);
    }
    if (!exit || exit->code != kAlreadyRunning || has_taken(kLongestStart)) {
      ::lseek(said.get(), log_start, SEEK_SET);
      throw Error(Code::kUnavailable, "The private daemon {}:\n{}Its log is {}.",
                  exit ? "ended with " + exit->Describe() : "took too long to start",
                  ReadAll(said.get()), log().string());
    }
    const std::optional<Holder> holder = Holder::Of(data());
    if (holder && holder->IsElsewhere() && folder_ != own_folder_) MoveToOwnFolder(holder->host);
    if (!holder && has_taken(kLongestUnnamedLock) && !IsRunning()) {
      throw Error(Code::kUnavailable,
                  "{} is locked, but no daemon answers on this host. If other hosts share that "
                  "folder, as on NFS, one of them has it. Run `gpubench stop` there, or give this "
                  "host a folder of its own with `mkdir -p {}`.",
                  data().string(), ShellWord(own_folder_));
    }
    // The other daemon is about to listen, or about to leave.
    std::this_thread::sleep_for(pause);
  }
}

void PrivateDaemon::MoveToOwnFolder(const std::string& other_host) {
  fmt::print(stderr,
             "A daemon on {} is using {}. From now on, this host keeps its own runs in {}.\n",
             Printable(other_host), Printable(data().string()), Printable(own_folder_.string()));
  CreatePrivateFolder(own_folder_);
  folder_ = own_folder_;
}

bool PrivateDaemon::HasProcess() const {
  if (const auto holder = Holder::Of(data()); holder && holder->IsElsewhere()) return false;
  const Fd said(::open(log().c_str(), O_RDWR | O_CLOEXEC));
  return said && ::flock(said.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace gpubench::client
