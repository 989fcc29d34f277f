// Drives the real gpubench-worker, as the daemon does.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpubench/worker/worker.pb.h"
#include "proto/common/file.h"
#include "proto/common/process.h"

namespace gpubench::worker {

// One worker process, with a TMPDIR of its own.
class Harness {
 public:
  // `environment` holds "NAME=value" entries.
  explicit Harness(std::vector<std::string> environment = {});

  // Returns the content's digest, and sends it along with the next request.
  std::string AddBlob(const std::string& content);
  // Sends a request without waiting.
  void Send(wire::Request request);
  // The next reply, even if it is `running`. One of no kind means that the worker has ended.
  wire::Reply Receive();
  // Sends a request, and returns the first reply that is not `running`.
  wire::Reply Ask(const wire::Request& request);
  // Likewise, from a Request in text format.
  wire::Reply Ask(const std::string& text);
  // Builds `spec` with `files`, which maps paths to contents. Throws if the reply is no result.
  wire::BuildResult Build(wire::BuildSpec spec, const std::map<std::string, std::string>& files);

  // The `running` notices of the last Ask().
  const std::vector<std::uint32_t>& running() const { return running_; }
  // All that the worker has written to stderr.
  std::string Stderr() const;
  const std::filesystem::path& tmpdir() const { return tmpdir_.path(); }
  // Closes the worker's stdin, and waits for its end.
  Exit Finish();
  // Waits for an end that the worker comes to by itself.
  Exit Wait() { return child_->Wait(); }

 private:
  TempDir tmpdir_;
  TempDir logs_;
  Pipe requests_;
  Pipe replies_;
  std::unique_ptr<Child> child_;
  std::vector<wire::Blob> blobs_;
  std::string received_;
  std::vector<std::uint32_t> running_;
};

}  // namespace gpubench::worker
