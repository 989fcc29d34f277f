// How a worker's process comes to be.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "gpubench/v1/device.pb.h"
#include "gpubench/worker/worker.pb.h"
#include "proto/common/file.h"
#include "proto/common/mutex.h"
#include "proto/common/process.h"

namespace gpubench::pool {

// What a worker may use besides the toolchain.
struct Grant {
  std::optional<v1::Device> gpu;
  // Where a command is built and run, or Python keeps its caches; may be empty.
  std::filesystem::path folder;
  // The worker's first request, if that makes it Python. Both serve only while it is started.
  const wire::PythonRequest* python = nullptr;
  std::stop_token stop = {};
};

// What a worker needs for its first request, which must outlive the result.
Grant GrantFor(const wire::Request& request, std::stop_token stop);

// Owns a worker's process and everything that it starts.
class Process {
 public:
  virtual ~Process() = default;

  // Stops or continues all of them. Thread-safe.
  void SetPaused(bool paused) {
    const MutexLock lock(mutex_);
    if (!ending_) Pause(paused);
  }

  // Returns once they are gone. A worker that has already died keeps its own exit status.
  Exit End() {
    {
      const MutexLock lock(mutex_);
      ending_ = true;
    }
    return Stop();
  }

  // The daemon's ends of its stdin, stdout and stderr.
  Fd requests;
  Fd replies;
  Fd printed;

 private:
  virtual void Pause(bool paused) = 0;
  virtual Exit Stop() = 0;

  Mutex mutex_;
  bool ending_ ABSL_GUARDED_BY(mutex_) = false;
};

// Thread-safe. Throws Error if the process cannot be started.
using Launcher = std::function<std::unique_ptr<Process>(const Grant&)>;

// The two ends of a new Unix stream socket.
std::array<Fd, 2> SocketPair();

// Starts `worker` as a plain child, with the daemon's rights, a temporary folder below `scratch`,
// and these additions to its environment.
std::unique_ptr<Process> StartPlain(const std::filesystem::path& worker,
                                    const std::filesystem::path& scratch,
                                    std::vector<std::string> environment = {});

Launcher PlainLauncher(const std::filesystem::path& worker, const std::filesystem::path& scratch);

}  // namespace gpubench::pool
