// The launcher that puts each worker into a bubblewrap sandbox of its own, under an init process.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "gpubench/worker/worker.pb.h"
#include "server/pool/launcher.h"

namespace gpubench::pool {

struct SandboxOptions {
  // What it may read besides the system's programs, the toolkit and gpubench's own files.
  std::vector<std::filesystem::path> dependencies;
  // Globs for the names of the daemon's environment variables that it gets.
  std::vector<std::string> environment;
  // What must stay out of its sight.
  std::vector<std::filesystem::path> secrets;
  std::uint64_t memory_bytes = 0;
  std::uint64_t processes = 0;
  std::uint64_t disk_bytes = 0;
  // If set, what a granted folder shows is the one in here that has its last name.
  std::filesystem::path stand_ins;
};

// Thread-safe.
class Sandbox {
 public:
  // `host` is what a worker outside any sandbox has found. Throws Error if a dependency is missing,
  // or if a secret lies in what the sandbox would show.
  Sandbox(SandboxOptions options, std::filesystem::path worker, const wire::DescribeReply& host);

  // Throws Error for a GPU that cannot be told from the others.
  std::vector<std::string> CommandFor(const Grant& grant) const;

  // As a Launcher.
  std::unique_ptr<Process> operator()(const Grant& grant) const;

 private:
  SandboxOptions options_;
  std::filesystem::path worker_;
  std::map<std::string, std::string> device_files_;
  // bwrap and the options that every grant shares.
  std::vector<std::string> common_;
};

}  // namespace gpubench::pool
