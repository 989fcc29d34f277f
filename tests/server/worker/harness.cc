#include "tests/server/worker/harness.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "proto/common/digest.h"
#include "server/common/frame.h"
#include "tests/support.h"

namespace gpubench::worker {

Harness::Harness(std::vector<std::string> environment) {
  const Fd log(::open((logs_.path() / "stderr").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600));
  environment.push_back("TMPDIR=" + tmpdir().string());
  child_ = std::make_unique<Child>(Command{.argv = {GPUBENCH_BIN_DIR "/gpubench-worker"},
                                           .environment = std::move(environment),
                                           .in = requests_.read.get(),
                                           .out = replies_.write.get(),
                                           .err = log.get(),
                                           .group = Command::Group::kOwn});
  requests_.read.Close();
  replies_.write.Close();
}

std::string Harness::AddBlob(const std::string& content) {
  wire::Blob& blob = blobs_.emplace_back();
  blob.set_digest(Digest(content));
  blob.set_content(content);
  return blob.digest();
}

void Harness::Send(wire::Request request) {
  for (wire::Blob& blob : blobs_) *request.add_blobs() = std::move(blob);
  blobs_.clear();
  WriteAll(requests_.write.get(), Frame(request));
}

wire::Reply Harness::Receive() {
  wire::Reply reply;
  std::array<char, 65536> chunk;
  while (!Unframe(received_, reply)) {
    const ssize_t count = ::read(replies_.read.get(), chunk.data(), chunk.size());
    if (count <= 0) break;
    received_.append(chunk.data(), count);
  }
  return reply;
}

wire::Reply Harness::Ask(const wire::Request& request) {
  Send(request);
  running_.clear();
  wire::Reply reply = Receive();
  for (; reply.has_running(); reply = Receive()) running_.push_back(reply.running());
  return reply;
}

wire::Reply Harness::Ask(const std::string& text) { return Ask(Parse<wire::Request>(text)); }

wire::BuildResult Harness::Build(wire::BuildSpec spec,
                                 const std::map<std::string, std::string>& files) {
  for (const auto& [path, content] : files) {
    v1::File& file = *spec.add_files();
    file.set_path(path);
    file.set_digest(AddBlob(content));
  }
  wire::Request request;
  *request.mutable_build() = std::move(spec);
  const wire::Reply reply = Ask(request);
  if (!reply.has_build()) throw std::runtime_error("No build: " + reply.DebugString() + Stderr());
  return reply.build();
}

std::string Harness::Stderr() const { return ReadFile(logs_.path() / "stderr"); }

Exit Harness::Finish() {
  requests_.write.Close();
  return Wait();
}

}  // namespace gpubench::worker
