// This machine, as the pool's source of workers and devices.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "proto/common/mutex.h"
#include "server/pool/sandbox.h"
#include "server/pool/worker.h"

namespace gpubench::pool {

struct HostOptions {
  std::filesystem::path worker;
  // Holds the temporary folders of the workers that have no sandbox.
  std::filesystem::path scratch;
  // Unset: users' code has the daemon's own rights.
  std::optional<SandboxOptions> sandbox;
  // Interpreters whose environments may have a CUDA Toolkit.
  std::vector<std::string> pythons = {};
};

// Thread-safe.
class Host {
 public:
  // Asks a worker what devices and compilers there are. Throws Error if none can be started, or if
  // the sandbox does not work.
  explicit Host(HostOptions options);

  const wire::DescribeReply& description() const { return description_; }

  // For the workers that see users' code.
  const Launcher& launcher() const { return launcher_; }

  // The compilers that a build would find now, since they are upgraded under a running daemon.
  wire::DescribeReply FindCompilers(const wire::ToolkitSearch& search, const std::stop_token& stop);

  // Findings on the driver, on what `request` asks about, and on the sandbox.
  std::vector<v1::Finding> Diagnose(wire::DescribeRequest request) const;

  // The processes on the GPU, this daemon's workers among them.
  wire::CensusReply TakeCensus(const v1::Device& gpu, const std::stop_token& stop);

  // Ends the worker that counts them, which keeps a GPU from being reset.
  void EndCensus();

 private:
  const HostOptions options_;
  const wire::DescribeReply description_;
  const Launcher launcher_;
  // Runs that start together ask for the toolchain one after another.
  Mutex toolchain_mutex_;
  Mutex census_mutex_;
  // Outside the sandbox, whose own namespace may hide other processes. It sees no user's code.
  std::unique_ptr<Worker> census_ ABSL_GUARDED_BY(census_mutex_);
};

}  // namespace gpubench::pool
