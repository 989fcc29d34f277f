#include "server/records/source_store.h"

#include "storage/retention.h"

namespace gpubench::runs {

void FileStore::Put(const storage::Contents& contents) {
  std::unique_lock lock(mutex_);
  for (const auto& [digest, content] : contents) wanted_[digest] = Clock::now();
  lock.unlock();
  storage::PutFiles(db_, contents);
}

std::map<std::string, std::uint64_t> FileStore::Sizes(const std::vector<std::string>& digests) {
  const std::scoped_lock lock(mutex_);
  auto sizes = storage::FileSizes(db_, digests);
  for (const auto& [digest, size] : sizes) wanted_[digest] = Clock::now();
  return sizes;
}

std::size_t FileStore::Drop(std::set<std::string> unused, Seconds grace, bool remove) {
  const std::scoped_lock lock(mutex_);
  const auto stale = [&](const auto& entry) { return Clock::now() - entry.second >= grace; };
  for (const auto& entry : wanted_) {
    if (!stale(entry)) unused.erase(entry.first);
  }
  if (remove) {
    std::erase_if(wanted_, stale);
    storage::DeleteFiles(db_, unused);
  }
  return unused.size();
}

}  // namespace gpubench::runs
