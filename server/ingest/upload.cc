#include "server/ingest/upload.h"

#include <algorithm>
#include <set>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/text.h"

namespace gpubench::runs {
namespace {

constexpr int kMaxFiles = 20'000;
constexpr std::size_t kMaxPathBytes = 1000;
constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20;
constexpr std::uint64_t kMaxSuiteBytes = std::uint64_t{1} << 30;
// Small files share a transaction, and so a flush to disk.
constexpr std::size_t kBatchBytes = std::size_t{8} << 20;

void CheckDigest(const std::string& digest) {
  if (!IsDigest(digest)) {
    throw Invalid(R"("{}" is not a digest. Give SHA-256 as 64 lower-case hex digits.)",
                  Abridge(digest, 200));
  }
}

void CheckCount(int files) {
  if (files > kMaxFiles) {
    throw Invalid("A suite may have {} files, and this has {}. Narrow it with `files`.", kMaxFiles,
                  files);
  }
}

void CheckPaths(const v1::Sources& sources) {
  std::set<std::string> paths;
  for (const v1::File& file : sources.files()) {
    const std::string framed = "/" + file.path() + "/";
    const auto has = [&](std::string_view part) { return framed.find(part) != std::string::npos; };
    if (has("//") || has("/./") || has("/../") || has({"\0", 1}) ||
        file.path().size() > kMaxPathBytes) {
      throw Invalid(R"(The path "{}" is not a plain one below the suite's root.)",
                    Abridge(file.path(), 200));
    }
    if (!paths.insert(file.path()).second)
      throw Invalid("The file {} is listed twice.", file.path());
  }
  for (const std::string& path : paths) {
    const auto below = paths.lower_bound(path + "/");
    if (below != paths.end() && below->starts_with(path + "/"))
      throw Invalid("{} is both a file and a folder.", path);
  }
}

}  // namespace

v1::FindMissingFilesResponse FindMissingFiles(Context& context,
                                              const v1::FindMissingFilesRequest& request) {
  CheckCount(request.digests_size());
  std::ranges::for_each(request.digests(), CheckDigest);
  auto known = context.files.Sizes({request.digests().begin(), request.digests().end()});
  v1::FindMissingFilesResponse response;
  for (const std::string& digest : request.digests()) {
    if (known.emplace(digest, 0).second) response.add_digests(digest);
  }
  return response;
}

void Upload::Add(const v1::UploadFilesRequest& piece) {
  CheckDigest(piece.digest());
  if (!digest_.empty() && piece.digest() != digest_)
    throw Invalid("The file {} has no last piece.", digest_);
  digest_ = piece.digest();
  if (content_.size() + piece.data().size() > kMaxFileBytes) {
    throw Invalid("A file may have 256 MiB at most. Leave larger ones out with `files`.");
  }
  bytes_ += piece.data().size();
  if (bytes_ > kMaxSuiteBytes)
    throw Invalid("A suite may have 1 GiB at most. Narrow it with `files`.");
  intake_.Take(piece.data().size());
  content_ += piece.data();
  if (!piece.last()) return;
  if (Digest(content_) != digest_) {
    throw Invalid("The content sent for {} has another digest. Was the file changed meanwhile?",
                  digest_);
  }
  CheckCount(++files_);
  unstored_bytes_ += content_.size();
  unstored_[std::exchange(digest_, {})] = std::exchange(content_, {});
  if (unstored_bytes_ >= kBatchBytes) Store();
}

void Upload::Store() {
  RequireRoom(context_, std::exchange(unstored_bytes_, 0));
  context_.files.Put(std::exchange(unstored_, {}));
  intake_.Release();
}

v1::UploadFilesResponse Upload::Finish() {
  if (!digest_.empty()) throw Invalid("The file {} has no last piece.", digest_);
  Store();
  v1::UploadFilesResponse response;
  response.set_files(files_);
  return response;
}

v1::Sources CheckedSources(Context& context, const v1::Sources& sources) {
  if (sources.suites().empty()) {
    if (!sources.files().empty())
      throw Invalid("There are files but no `suites`. Name the gpubench.toml among them.");
    return context.catalog;
  }
  CheckCount(sources.files_size());
  CheckPaths(sources);
  std::vector<std::string> digests;
  for (const v1::File& file : sources.files()) CheckDigest(digests.emplace_back(file.digest()));
  const auto sizes = context.files.Sizes(digests);
  std::uint64_t bytes = 0;
  for (const v1::File& file : sources.files()) {
    if (!sizes.contains(file.digest())) {
      throw Error(Code::kFailedPrecondition, "{} has not been uploaded. Send it with UploadFiles.",
                  file.path());
    }
    bytes += sizes.at(file.digest());
  }
  if (bytes > kMaxSuiteBytes)
    throw Invalid("A suite may have 1 GiB, and this has {} bytes. Narrow it with `files`.", bytes);
  return sources;
}

v1::Sources StoreFolder(storage::Database& db, const std::filesystem::path& folder) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) paths.insert(entry.path().lexically_relative(folder));
  }
  v1::Sources sources;
  storage::Contents contents;
  for (const std::filesystem::path& path : paths) {
    std::string content = ReadFile(folder / path);
    v1::File& file = *sources.add_files();
    file.set_path(path);
    file.set_digest(Digest(content));
    contents[file.digest()] = std::move(content);
    if (path.filename() == "gpubench.toml") sources.add_suites(path);
  }
  storage::PutFiles(db, contents);
  return sources;
}

}  // namespace gpubench::runs
