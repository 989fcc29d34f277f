#include "server/ingest/upload.h"

#include <algorithm>

#include "proto/common/digest.h"
#include "proto/common/error.h"

namespace gpubench::ingest {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{256} << 20;
// Small files share a transaction, and so a flush to disk.
constexpr std::size_t kBatchBytes = std::size_t{8} << 20;

}  // namespace

v1::FindMissingFilesResponse FindMissingFiles(Intake& intake,
                                              const v1::FindMissingFilesRequest& request) {
  records::CheckFileCount(request.digests_size());
  std::ranges::for_each(request.digests(), records::CheckDigest);
  auto known = intake.sources.Sizes({request.digests().begin(), request.digests().end()});
  v1::FindMissingFilesResponse response;
  for (const std::string& digest : request.digests()) {
    if (known.emplace(digest, 0).second) response.add_digests(digest);
  }
  return response;
}

void Upload::Add(const v1::UploadFilesRequest& piece) {
  records::CheckDigest(piece.digest());
  if (!digest_.empty() && piece.digest() != digest_)
    throw Invalid("The file {} has no last piece.", digest_);
  digest_ = piece.digest();
  if (content_.size() + piece.data().size() > kMaxFileBytes) {
    throw Invalid("A file may have 256 MiB at most. Leave larger ones out with `files`.");
  }
  bytes_ += piece.data().size();
  if (bytes_ > records::kMaxSuiteBytes)
    throw Invalid("A suite may have 1 GiB at most. Narrow it with `files`.");
  share_.Take(piece.data().size());
  content_ += piece.data();
  if (!piece.last()) return;
  if (Digest(content_) != digest_) {
    throw Invalid("The content sent for {} has another digest. Was the file changed meanwhile?",
                  digest_);
  }
  records::CheckFileCount(++files_);
  unstored_bytes_ += content_.size();
  unstored_[std::exchange(digest_, {})] = std::exchange(content_, {});
  if (unstored_bytes_ >= kBatchBytes) Store();
}

void Upload::Store() {
  intake_.data.RequireRoom(std::exchange(unstored_bytes_, 0));
  intake_.sources.Put(std::exchange(unstored_, {}));
  share_.Release();
}

v1::UploadFilesResponse Upload::Finish() {
  if (!digest_.empty()) throw Invalid("The file {} has no last piece.", digest_);
  Store();
  v1::UploadFilesResponse response;
  response.set_files(files_);
  return response;
}

}  // namespace gpubench::ingest
