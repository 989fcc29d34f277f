#include "client/rpc/post.h"

#include <unistd.h>

#include "client/format/text.h"
#include "client/rpc/runs.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/limits.h"

namespace gpubench::client {
namespace {

// Read once, since a pipe cannot be read again for another attempt.
std::vector<std::string> ContentsOf(const std::vector<std::string>& paths) {
  std::vector<std::string> contents;
  std::uintmax_t bytes = 0;
  for (const std::string& path : paths) {
    std::error_code no_file;
    const std::uintmax_t size = std::filesystem::file_size(path, no_file);
    if (!no_file && bytes + size > kMaxResultBytes) {
      throw Invalid("With {}, the post has over 512 MiB. Send it in parts, with --key and --shard.",
                    path);
    }
    bytes += contents.emplace_back(path == "-" ? ReadAll(STDIN_FILENO) : ReadFile(path)).size();
  }
  return contents;
}

// False if the stream broke.
bool SendFile(grpc::ClientWriter<v1::PostRunRequest>& writer, const std::string& path,
              const std::string& content) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 18;
  v1::PostRunRequest piece;
  piece.set_file_name(path == "-" ? "stdin" : Printable(path));
  std::size_t start = 0;
  do {
    piece.mutable_data()->assign(content, start, kPieceBytes);
    if (!writer.Write(piece)) return false;
    piece.clear_file_name();
  } while ((start += kPieceBytes) < content.size());
  return true;
}

}  // namespace

v1::PostRunResponse Post(Connection& daemon, const v1::PostSpec& spec,
                         const std::vector<std::string>& paths) {
  const std::vector<std::string> contents = ContentsOf(paths);
  v1::PostRunRequest first;
  *first.mutable_spec() = spec;
  first.set_request_id(NewRequestId());
  v1::PostRunRequest last;
  last.set_last(true);
  v1::PostRunResponse response;
  daemon.Retry([&](Stub& stub, grpc::ClientContext& context) {
    const auto writer = stub.PostRun(&context, &response);
    bool open = writer->Write(first);
    for (std::size_t i = 0; open && i < paths.size(); ++i)
      open = SendFile(*writer, paths[i], contents[i]);
    if (open) writer->Write(last);
    writer->WritesDone();
    return writer->Finish();
  });
  return response;
}

}  // namespace gpubench::client
