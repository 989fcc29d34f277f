// The folder in which a Python worker has the suite's files. Its path and the files' time stamps
// last from process to process, so that a build system finds nothing to do.
#pragma once

#include <filesystem>

#include "proto/common/file.h"
#include "server/worker/device.h"

namespace gpubench::worker::python {

// No other worker uses the folder while this lives, or the program that replaces this process.
class Workplace {
 public:
  explicit Workplace(wire::PythonRequest request);

  std::filesystem::path root() const { return folder_ / "work"; }
  // For PyTorch's builds of extensions, which go by name and not by content.
  std::filesystem::path extensions() const { return folder_ / "extensions"; }

  // Gives root() the request's files, and runs its build. Without a build, nothing else stays
  // there. Throws a Failure if the build fails.
  void Fill(const BlobReader& blobs) const;

 private:
  void Build(wire::CommandRequest sources, const BlobReader& blobs) const;

  const wire::PythonRequest request_;
  std::filesystem::path folder_;
  Fd lock_;
};

}  // namespace gpubench::worker::python
