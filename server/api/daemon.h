// A daemon's life, from locking its folder to its last call.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "proto/error.h"
#include "proto/units.h"

namespace gpubench::api {

struct DaemonOptions {
  std::filesystem::path data;
  // "HOST:PORT" on loopback, or "unix:PATH". Empty: gpubench.sock in `data`.
  std::string listen;
  // Exit after this long with no call and no run.
  std::optional<Seconds> idle_exit;
  unsigned build_jobs = 1;
};

// Another daemon has the data folder or the socket.
class AlreadyRunning : public Error {
 public:
  using Error::Error;
};

// Serves until SIGTERM, SIGINT, a StopDaemon call or idleness. To be called before any other thread
// exists, since it takes over those signals.
void RunDaemon(const DaemonOptions& options);

}  // namespace gpubench::api
