// What an operator sets in gpubenchd.toml.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "proto/common/units.h"
#include "server/pool/sandbox.h"
#include "server/pool/slurm/options.h"

namespace gpubench::config {

struct Tls {
  std::filesystem::path certificate;
  std::filesystem::path key;
  // Whether login lines name the key. Otherwise clients trust their systems' authorities.
  bool pin = true;
};

struct Limits {
  Seconds run_time = std::chrono::hours(12);
  Seconds foreign_wait = std::chrono::seconds(30);
  // An upload or a post of which nothing arrives for this long is dropped.
  Seconds upload_stall = std::chrono::seconds(30);
  std::size_t queue = 256;
  std::size_t queue_per_user = 100;
  // Below this much free disk, nothing new is taken in.
  std::uint64_t disk_reserve = std::uint64_t{100} << 20;
};

struct Retention {
  // Unset: for ever.
  std::optional<Seconds> runs;
  Seconds builds = std::chrono::days(30);
};

// Half of this machine's.
std::uint64_t DefaultMemoryLimit();

struct DaemonConfig {
  // "HOST:PORT" or "unix:PATH". Empty: only the socket in the data folder.
  std::string listen;
  // The HOST:PORT by which others reach `listen`. Empty: this host's name.
  std::string address;
  // Where to serve the dashboard and the metrics. Empty: nowhere or, without a TCP listener, on a
  // free port of the loopback.
  std::string web;
  // The HOST:PORT by which others reach `web`. Empty: its port, on the host of `address`.
  std::string web_address;
  unsigned build_jobs = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  bool insecure_no_tls = false;
  bool insecure_no_sandbox = false;
  std::optional<Tls> tls;
  pool::SandboxOptions sandbox = {.memory_bytes = DefaultMemoryLimit(),
                                  .processes = 2048,
                                  .disk_bytes = std::uint64_t{8} << 30};
  std::optional<pool::SlurmOptions> slurm;
  // Python interpreters, by the names that a suite's `environment` gives.
  std::map<std::string, std::filesystem::path> environments;
  Limits limits;
  Retention retention;
};

// Paths in it are relative to its folder. Throws an Error with kInvalidArgument that names the
// line.
DaemonConfig ReadDaemonConfig(const std::filesystem::path& file);

}  // namespace gpubench::config
