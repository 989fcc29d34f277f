#include "server/pool/gpu_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "proto/common/error.h"

namespace gpubench::pool {

Fd TryLockGpu(const std::string& uuid) {
  const char* folder = std::getenv("GPUBENCH_LOCK_DIR");
  const std::string path =
      fmt::format("{}/gpubench-{}.lock", folder != nullptr ? folder : "/dev/shm", uuid);
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  constexpr mode_t kReadableByAll = 0444;
  // In a sticky folder, Linux refuses plain O_CREAT on a file that another user owns.
  Fd fd(::open(path.c_str(), kFlags | O_CREAT | O_EXCL, kReadableByAll));
  if (fd) ::fchmod(fd.get(), kReadableByAll);
  if (!fd && errno == EEXIST) fd = Fd(::open(path.c_str(), kFlags));
  if (!fd) throw SystemError("Cannot open the GPU's lock " + path);
  return ::flock(fd.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(fd) : Fd();
}

}  // namespace gpubench::pool
