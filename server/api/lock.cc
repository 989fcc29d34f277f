#include "server/api/lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

namespace gpubench::api {

Fd Lock(const std::filesystem::path& file, const std::filesystem::path& guarded) {
  Fd fd(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!fd) throw SystemError("Cannot open " + file.string());
  if (::flock(fd.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw SystemError("Cannot lock " + file.string());
    throw AlreadyRunning(Code::kUnavailable, "Another gpubenchd is using {}.", guarded.string());
  }
  return fd;
}

Fd LockData(const std::filesystem::path& data) {
  ::umask(0077);
  std::filesystem::create_directories(data);
  return Lock(data / "lock", data);
}

}  // namespace gpubench::api
