#include "server/build/cache.h"

#include <unistd.h>

#include "proto/digest.h"
#include "proto/error.h"
#include "proto/file.h"

namespace gpubench::build {

// A file is the digest of a serialized BuildResult, and then that. The digest shows a file that a
// power cut left incomplete, which spares every build a flush to disk.
constexpr std::size_t kDigestLength = 64;

std::optional<wire::BuildResult> Cache::Find(const std::string& key) const {
  if (!std::filesystem::exists(folder_ / key)) return std::nullopt;
  const std::string content = ReadFile(folder_ / key);
  if (content.size() < kDigestLength) return std::nullopt;
  const std::string_view body = std::string_view(content).substr(kDigestLength);
  wire::BuildResult result;
  const bool whole = content.starts_with(Digest(body)) &&
                     result.ParseFromArray(body.data(), static_cast<int>(body.size()));
  return whole ? std::optional(std::move(result)) : std::nullopt;
}

void Cache::Store(const std::string& key, const wire::BuildResult& result) const {
  const std::string body = result.SerializeAsString();
  const std::filesystem::path partial = folder_ / fmt::format("{}.{}.partial", key, ::gettid());
  WriteFile(partial, Digest(body) + body);
  std::filesystem::rename(partial, folder_ / key);
}

}  // namespace gpubench::build
