// A daemon's parts, each made with just the others that it uses.
#pragma once

#include <filesystem>
#include <optional>

#include "server/admin/prune.h"
#include "server/admin/status.h"
#include "server/admin/upkeep.h"
#include "server/execution/run_registry.h"
#include "server/ingest/intake.h"
#include "server/query/queries.h"

namespace gpubench::api {

// Only the adapters of this folder see the whole. A member may use those above it.
struct Parts {
  // The caller has locked `folder`. With `is_shared`, callers have other accounts than the daemon.
  Parts(const config::DaemonConfig& config, const std::filesystem::path& folder, bool is_shared);

  const config::Environments environments;
  const records::DataFolder data;
  storage::Database db;
  records::SourceStore sources;
  telemetry::Meters meters;
  pool::Pool pool;
  build::BuildQueue builds;
  admin::Upkeep upkeep{db, pool, data};
  const execution::Preparer preparer{db, sources, pool, builds, environments};
  const execution::Facilities facilities;
  execution::RunRegistry registry;
  ingest::Intake intake;
  query::Queries queries{db, sources.reader(), registry};
  const admin::StatusReader status{pool, registry, meters, db, data};
  admin::Pruner pruner;
};

}  // namespace gpubench::api
