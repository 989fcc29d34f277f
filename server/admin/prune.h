// Retention: deleting what is old, when an admin asks and by the clock.
#pragma once

#include <functional>
#include <set>
#include <thread>

#include "gpubench/v1/admin.pb.h"
#include "proto/common/mutex.h"
#include "server/access/caller.h"
#include "server/build/build_queue.h"
#include "server/config/daemon_config.h"
#include "server/records/live_runs.h"
#include "server/records/source_store.h"

namespace gpubench::admin {

// Thread-safe.
class Pruner {
 public:
  // For as long as it lives, it prunes as `retention` says: soon, and then every hour.
  Pruner(storage::Database& db, records::SourceStore& sources, build::BuildQueue& builds,
         records::LiveRuns& live, const config::Retention& retention)
      : db_(db), sources_(sources), builds_(builds), live_(live), retention_(retention) {}

  // As in service.proto. Once `wanted` is false, it deletes no further run.
  v1::PruneResponse Prune(const access::Caller& caller, const v1::PruneRequest& request,
                          const std::function<bool()>& wanted);

 private:
  std::size_t PruneBuilds(Seconds age, bool remove);
  std::set<std::int64_t> PruneRuns(Seconds age, bool remove, const std::function<bool()>& wanted,
                                   v1::PruneResponse& response);
  void PruneByTheClock(const std::stop_token& stop);

  storage::Database& db_;
  records::SourceStore& sources_;
  build::BuildQueue& builds_;
  records::LiveRuns& live_;
  const config::Retention retention_;
  // Held through a prune.
  Mutex mutex_;
  std::jthread thread_{[this](const std::stop_token& stop) { PruneByTheClock(stop); }};
};

}  // namespace gpubench::admin
