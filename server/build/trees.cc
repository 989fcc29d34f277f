#include "server/build/trees.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "proto/common/digest.h"
#include "proto/common/error.h"

namespace gpubench::build {
namespace {

namespace fs = std::filesystem;

// Empty if the folder is in use.
Fd TryLock(const fs::path& folder) {
  // A command may have closed its own folder.
  fs::permissions(folder, fs::perms::owner_all);
  Fd lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw SystemError("Cannot lock " + folder.string());
  return {};
}

}  // namespace

Tree Trees::Take(const std::string& key) {
  const MutexLock lock(mutex_);
  for (int copy = 0;; ++copy) {
    // All paths have one length, since a program's own path shifts what lies on its stack.
    Tree tree{root_ / Digest(fmt::format("{} {}", copy, key)).substr(0, 32)};
    fs::create_directories(tree.folder);
    tree.lock = TryLock(tree.folder);
    if (!tree.lock) continue;
    fs::last_write_time(tree.folder, std::chrono::file_clock::now());
    return tree;
  }
}

std::size_t Trees::Unused(fs::file_time_type since, bool remove) {
  std::size_t count = 0;
  std::error_code gone;
  for (const auto& entry : fs::directory_iterator(root_, gone)) {
    const MutexLock lock(mutex_);
    if (!entry.is_directory() || entry.last_write_time() >= since || !TryLock(entry)) continue;
    ++count;
    if (!remove) continue;
    RemoveContents(entry);
    fs::remove(entry, gone);
  }
  return count;
}

}  // namespace gpubench::build
