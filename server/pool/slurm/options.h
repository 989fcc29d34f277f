// What an operator says about their cluster.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "proto/common/units.h"

namespace gpubench::pool {

// A type of GPU, and how to ask Slurm for one.
struct GpuType {
  std::string name;
  // "sm_90", or "cpu" for the processor of a node that has such a GPU.
  std::string arch;
  // The driver's name for it. Empty: any, and runs go by `name`.
  std::string model;
  // 0: not known.
  std::uint32_t sms = 0;
  // As for the options of srun of these names. Each is left out if it is empty.
  std::string gres;
  std::string partition;
  std::string constraint;
};

struct SlurmOptions {
  // Empty: the user's default.
  std::string account;
  std::string qos;
  Seconds time_limit = std::chrono::hours(1);
  // At most, pending ones included.
  std::size_t allocations = 4;
  // How often a group is measured again after losing its allocation.
  int retries = 2;
  // For how long a node may be silent.
  Seconds node_timeout = std::chrono::minutes(1);
  // For how long a job outlasts the demand for it, which pauses between groups and between runs.
  Seconds linger = std::chrono::seconds(2);
  // Slurm's own defaults are one core, and often all of a node's memory.
  std::uint64_t cpus = 4;
  // Unset: none is asked for, which a cluster that does not know its nodes' memory needs.
  std::optional<std::uint64_t> memory_bytes = std::uint64_t{16} << 30;
  // Nodes never to use.
  std::vector<std::string> exclude;
  // Further arguments for srun.
  std::vector<std::string> options;
  // Where gpubench is installed on the nodes. Empty: where it is here.
  std::filesystem::path prefix;
  std::vector<GpuType> gpus;
  // Of this daemon's jobs, and of no other's.
  std::string job_name;
};

}  // namespace gpubench::pool
