// A daemon's life, from locking its folder to its last call.
#pragma once

#include <filesystem>
#include <optional>

#include "proto/common/units.h"
#include "server/config/daemon_config.h"

namespace gpubench::api {

struct DaemonOptions {
  std::filesystem::path data;
  config::DaemonConfig config;
  // Exit after this long with no call and no run.
  std::optional<Seconds> idle_exit;
};

// Serves until SIGTERM, SIGINT, a StopDaemon call or idleness. To be called before any other thread
// exists, since it takes over those signals. Throws AlreadyRunning, or any other Error.
void RunDaemon(const DaemonOptions& options);

}  // namespace gpubench::api
