#include "server/build/cache.h"

#include <unistd.h>

#include <atomic>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::build {

// A file is the digest of a serialized BuildResult, and then that. The digest shows a file that a
// power cut left incomplete, which spares every build a flush to disk.
constexpr std::size_t kDigestLength = 64;

std::optional<wire::BuildResult> Cache::Find(const std::string& key) const {
  std::error_code missing;
  std::filesystem::last_write_time(folder_ / key, std::chrono::file_clock::now(), missing);
  if (missing) return std::nullopt;
  const std::string content = ReadFile(folder_ / key);
  if (content.size() < kDigestLength) return std::nullopt;
  const std::string_view body = std::string_view(content).substr(kDigestLength);
  wire::BuildResult result;
  const bool whole = content.starts_with(Digest(body)) &&
                     result.ParseFromArray(body.data(), static_cast<int>(body.size()));
  return whole ? std::optional(std::move(result)) : std::nullopt;
}

void Cache::Store(const std::string& key, const wire::BuildResult& result) const {
  static std::atomic<std::uint64_t> stores = 0;
  const std::string body = result.SerializeAsString();
  const std::filesystem::path partial = folder_ / fmt::format("{}.{}.partial", key, ++stores);
  try {
    WriteFile(partial, Digest(body) + body);
    std::filesystem::rename(partial, folder_ / key);
  } catch (const std::exception&) {
    ::unlink(partial.c_str());
    throw;
  }
}

std::size_t Cache::Unused(std::filesystem::file_time_type since, bool remove) const {
  std::size_t count = 0;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, gone)) {
    if (entry.last_write_time(gone) >= since || gone) continue;
    ++count;
    if (remove) std::filesystem::remove(entry, gone);
  }
  return count;
}

}  // namespace gpubench::build
