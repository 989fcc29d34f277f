#include "client/rpc/upload.h"

#include <map>

#include "client/checkout/files.h"
#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::client {
namespace {

// False if the stream broke.
bool SendFile(grpc::ClientWriter<v1::UploadFilesRequest>& writer, const std::string& digest,
              const std::filesystem::path& path) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 18;
  const std::string content = ReadFile(path);
  if (Digest(content) != digest) {
    throw Invalid(
        "{} changed while it was being sent. Try again, or leave it out with the "
        "suite's `files` key.",
        path.string());
  }
  v1::UploadFilesRequest piece;
  piece.set_digest(digest);
  for (std::size_t start = 0; !piece.last(); start += kPieceBytes) {
    piece.set_data(content.substr(start, kPieceBytes));
    piece.set_last(start + kPieceBytes >= content.size());
    if (!writer.Write(piece)) return false;
  }
  return true;
}

}  // namespace

v1::Sources Upload(Connection& daemon, const Suite& suite) {
  v1::Sources sources;
  sources.add_suites(suite.file);
  v1::FindMissingFilesRequest contents;
  std::map<std::string, std::string> paths;
  for (const std::string& path : ListFiles(suite)) {
    v1::File& file = *sources.add_files();
    file.set_path(path);
    file.set_digest(Digest(ReadFile(suite.root / path)));
    if (paths.emplace(file.digest(), path).second) contents.add_digests(file.digest());
  }

  const v1::FindMissingFilesResponse missing = daemon.Call(&Stub::FindMissingFiles, contents);
  if (missing.digests().empty()) return sources;
  daemon.Retry([&](Stub& stub, grpc::ClientContext& context) {
    v1::UploadFilesResponse response;
    const auto writer = stub.UploadFiles(&context, &response);
    for (const std::string& digest : missing.digests()) {
      if (!SendFile(*writer, digest, suite.root / paths.at(digest))) break;
    }
    writer->WritesDone();
    return writer->Finish();
  });
  return sources;
}

}  // namespace gpubench::client
