// A Site over HTTP, under the same TLS as the gRPC calls.
#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "server/config/daemon_config.h"
#include "server/web/site.h"

namespace httplib {
class Server;
}

namespace gpubench::web {

class WebServer {
 public:
  // Port 0 takes a free one. Throws Error if it cannot listen.
  WebServer(Site& site, std::string host, int port, const std::optional<config::Tls>& tls);
  ~WebServer();

  // Answers from now on, for as long as it lives.
  void Start();

  int port() const { return port_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  int port_;
  std::future<void> listening_;
};

}  // namespace gpubench::web
