#include "server/api/lock.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "proto/common/holder.h"
#include "server/common/sleep.h"

namespace gpubench::api {
namespace {

constexpr std::chrono::seconds kBeat(1);
// After so many without a change, the holder has died.
constexpr int kSilentBeats = 5;

// Throws AlreadyRunning if a daemon of another host is alive in `data`.
void RequireNoHolderElsewhere(const std::filesystem::path& data) {
  const std::optional<Holder> first = Holder::Of(data);
  if (!first || !first->IsElsewhere()) return;
  constexpr std::chrono::milliseconds kLook(100);
  for (int looks = 0; looks < kSilentBeats * kBeat / kLook; ++looks) {
    std::this_thread::sleep_for(kLook);
    const std::optional<Holder> now = Holder::Of(data);
    if (now && now != first) {
      throw AlreadyRunning(Code::kUnavailable,
                           "A gpubenchd on {} is using {}. Give each host its own --data.",
                           now->host, data.string());
    }
  }
}

// In place, so that a reader never finds it empty. On NFS, closing it is what sends it.
void WriteHolder(const std::filesystem::path& data, const Holder& holder) {
  const Fd file(::open((data / kHolderFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::string text = holder.Text();
  // A full disk must not stop a daemon, since pruning is how room is made.
  [[maybe_unused]] const ssize_t written = ::write(file.get(), text.data(), text.size());
}

}  // namespace

Fd Lock(const std::filesystem::path& file, const std::filesystem::path& guarded) {
  Fd fd(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!fd) throw SystemError("Cannot open " + file.string());
  if (::flock(fd.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw SystemError("Cannot lock " + file.string());
    throw AlreadyRunning(Code::kUnavailable, "Another gpubenchd is using {}.", guarded.string());
  }
  return fd;
}

DataLock::DataLock(std::filesystem::path data) : data_(std::move(data)) {
  ::umask(0077);
  std::filesystem::create_directories(data_);
  RequireNoHolderElsewhere(data_);
  lock_ = Lock(data_ / "lock", data_);
  WriteHolder(data_, Holder::Here());
  beating_ = std::jthread([this](const std::stop_token& stop) { Beat(stop); });
}

DataLock::~DataLock() {
  beating_ = {};
  const std::optional<Holder> holder = Holder::Of(data_);
  if (holder && !holder->IsElsewhere()) ::unlink((data_ / kHolderFile).c_str());
}

void DataLock::Beat(const std::stop_token& stop) const {
  for (Holder own = Holder::Here(); Sleep(kBeat, stop); WriteHolder(data_, own)) {
    ++own.beats;
    const std::optional<Holder> found = Holder::Of(data_);
    if (!found || !found->IsElsewhere()) continue;
    spdlog::critical("A gpubenchd on {} has taken {}.", found->host, data_.string());
    // An orderly end would write to the database.
    ::_exit(kAlreadyRunning);
  }
}

}  // namespace gpubench::api
