// The parts of a daemon that every run and query works with.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "gpubench/v1/suite.pb.h"
#include "server/build/build_queue.h"
#include "server/build/trees.h"
#include "server/config/daemon_config.h"
#include "server/plan/plan.h"
#include "server/pool/pool.h"
#include "server/records/scratch.h"
#include "server/records/source_store.h"
#include "server/telemetry/meters.h"
#include "storage/database.h"

namespace gpubench::runs {

struct Options {
  // Holds the database and the build cache. The caller has locked it.
  std::filesystem::path data;
  std::filesystem::path worker;
  std::filesystem::path catalog;
  // Unset: there is none.
  std::optional<pool::SandboxOptions> sandbox;
  // Unset: the GPUs are this host's.
  std::optional<pool::SlurmOptions> slurm;
  // Python interpreters, by the names that a suite's `environment` gives.
  std::map<std::string, std::string> environments;
  // Whether every caller has this account, and so may choose an interpreter.
  bool is_private = false;
  unsigned build_jobs = 1;
  Limits limits;
  Retention retention;
};

constexpr const char* kDatabaseFile = "gpubench.db";

// Each part is thread-safe.
struct Context {
  explicit Context(const Options& options);

  const std::filesystem::path data;
  const Limits limits;
  const Retention retention;
  const std::map<std::string, std::string> environments;
  const bool is_private;
  const Scratch scratch;
  storage::Database db;
  FileStore files;
  // Gives the content of a stored file.
  const ContentReader read_file;
  // The built-in suites, whose files are stored like any others.
  const v1::Sources catalog;
  pool::Pool pool;
  build::BuildQueue builds;
  build::Trees trees;
  // Held from looking for a post's other shards until it is stored.
  std::mutex shards_mutex;
  // Held through a prune.
  std::mutex prune_mutex;
  // See intake.h.
  std::atomic<std::size_t> intake_bytes = 0;
  Meters meters;
};

// For a request's field in which empty means any.
inline std::optional<std::string> IfSet(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace gpubench::runs
