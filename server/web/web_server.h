// `runs` over HTTP, under the same tokens and TLS as the gRPC calls.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "server/runs/scheduler.h"

namespace httplib {
class Server;
}

namespace gpubench::web {

// Serves /metrics for as long as it lives.
class WebServer {
 public:
  // Port 0 takes a free one. Throws Error if it cannot listen.
  WebServer(runs::Context& context, runs::Scheduler& scheduler, std::string host, int port,
            const std::optional<runs::Tls>& tls);
  ~WebServer();

  int port() const { return port_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  int port_;
  std::jthread thread_;
};

}  // namespace gpubench::web
