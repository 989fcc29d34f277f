#include "server/web/web_server.h"

#include <httplib.h>
#include <spdlog/spdlog.h>

#include "server/runs/queries.h"

namespace gpubench::web {
namespace {

std::unique_ptr<httplib::Server> ServerFor(const std::optional<runs::Tls>& tls) {
  auto server =
      tls ? std::make_unique<httplib::SSLServer>(tls->certificate.c_str(), tls->key.c_str())
          : std::make_unique<httplib::Server>();
  // By default, a second daemon could bind the same port.
  server->set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  server->set_payload_max_length(0);
  // An idle connection holds a thread, and delays a shutdown.
  server->set_keep_alive_timeout(1);
  return server;
}

}  // namespace

WebServer::WebServer(runs::Context& context, runs::Scheduler& scheduler, std::string host, int port,
                     const std::optional<runs::Tls>& tls)
    : server_(ServerFor(tls)), port_(port) {
  // Before routing, so that no body is ever read.
  server_->set_pre_routing_handler(
      [&](const httplib::Request& request, httplib::Response& response) {
        const auto answer = [&](int status, const std::string& text) {
          response.status = status;
          response.set_header("X-Content-Type-Options", "nosniff");
          response.set_content(text, "text/plain; version=0.0.4; charset=utf-8");
          return httplib::Server::HandlerResponse::Handled;
        };
        try {
          const runs::Caller caller =
              runs::Authenticate(context.db, request.get_header_value("Authorization"));
          caller.RequireCall("GetStatus");
          if (request.method != "GET" || request.path != "/metrics")
            return answer(404, "There is only GET /metrics.\n");
          return answer(200, runs::GetMetrics(context, scheduler, caller));
        } catch (const Error& error) {
          const bool refused = error.code() == Code::kUnauthenticated;
          if (refused) response.set_header("WWW-Authenticate", "Bearer");
          return answer(refused ? 401 : 500, fmt::format("{}\n", error.what()));
        } catch (const std::exception& error) {
          spdlog::error("{:?}", error.what());
          return answer(500, "The daemon failed. Its log has the cause.\n");
        }
      });
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  if (port == 0) port_ = server_->bind_to_any_port(host);
  if (port == 0 ? port_ < 0 : !server_->bind_to_port(host, port))
    throw Error(Code::kUnavailable, "Cannot listen on port {} of {}. Is it in use?", port, host);
  thread_ = std::jthread([this] { server_->listen_after_bind(); });
  // Until then, stop() would do nothing.
  while (!server_->is_running()) std::this_thread::yield();
}

WebServer::~WebServer() { server_->stop(); }

}  // namespace gpubench::web
