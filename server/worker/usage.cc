#include "server/worker/usage.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <string>

#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::worker {
namespace {

namespace fs = std::filesystem;

// An empty file still takes an inode.
constexpr std::int64_t kLeastFileBytes = 4096;

bool IsGone(int error) { return error == ENOENT || error == ESRCH; }

// Zero for a thread that has ended.
std::uint64_t BytesOfThread(const fs::path& thread) {
  const Fd file(::open((thread / "status").c_str(), O_RDONLY));
  std::string status(16384, '\0');
  if ((!file || ::read(file.get(), status.data(), status.size() - 1) < 0) && !IsGone(errno))
    throw SystemError("Cannot read " + thread.string());
  std::uint64_t kibibytes = 0;
  for (const std::string_view key : {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"}) {
    if (const std::size_t at = status.find(key); at != std::string::npos)
      kibibytes += std::strtoull(&status[at + key.size()], nullptr, 10);
  }
  return kibibytes << 10;
}

std::int64_t RoomBeside(const fs::path& folder) {
  struct statvfs disk{};
  if (::statvfs(folder.c_str(), &disk) != 0) throw SystemError("Cannot look at the disk");
  // Some file systems claim more free inodes than there could be.
  constexpr fsfilcnt_t kMostInodes = fsfilcnt_t{1} << 40;
  return static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize +
                                   std::min(disk.f_favail, kMostInodes) * kLeastFileBytes);
}

}  // namespace

ProcessUsage UsageOfProcesses() {
  ProcessUsage usage;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const fs::path& process = entry.path();
    const long pid = std::strtol(process.filename().c_str(), nullptr, 10);
    if (pid == 0 || pid == ::getpid()) continue;
    std::error_code error;
    // Threads share their memory, but the first may have ended before the others.
    std::uint64_t bytes = 0;
    for (fs::directory_iterator thread(process / "task", error); thread != fs::end(thread);
         thread.increment(error)) {
      ++usage.threads;
      if (bytes == 0) bytes = BytesOfThread(*thread);
    }
    if (error && !IsGone(error.value())) throw std::system_error(error, process.string());
    usage.bytes += bytes;
  }
  return usage;
}

std::uint64_t FolderUsage::Walk() const {
  std::string root = folder_;
  const std::array<char*, 2> roots = {root.data(), nullptr};
  const std::unique_ptr<FTS, decltype(&fts_close)> tree(
      ::fts_open(roots.data(), FTS_PHYSICAL | FTS_NOCHDIR, nullptr), fts_close);
  if (!tree) throw SystemError("Cannot read " + root);
  std::uint64_t bytes = 0;
  for (const FTSENT* entry = nullptr; bytes <= cap_ && (entry = ::fts_read(tree.get()));) {
    const auto kind = entry->fts_info;
    if (kind == FTS_DNR || kind == FTS_NS || kind == FTS_ERR) {
      if (!IsGone(entry->fts_errno) && entry->fts_errno != ENOTDIR) return cap_ + 1;
    } else if (kind != FTS_DP) {
      bytes += std::max<std::int64_t>(entry->fts_statp->st_blocks * S_BLKSIZE, kLeastFileBytes);
    }
  }
  return bytes;
}

std::uint64_t FolderUsage::Bytes() {
  if (folder_.empty()) return 0;
  const auto now = std::chrono::steady_clock::now();
  const std::int64_t room = RoomBeside(folder_);
  if (now >= next_walk_ || bytes_ + std::max<std::int64_t>(room_ - room, 0) > cap_) {
    bytes_ = Walk();
    room_ = room;
    next_walk_ = now + std::chrono::seconds(30);
  }
  return bytes_;
}

void FolderUsage::EmptyIfTooLarge() {
  if (Bytes() <= cap_) return;
  RemoveContents(folder_);
  next_walk_ = {};
}

}  // namespace gpubench::worker
