#include "server/web/web_server.h"

#include <absl/strings/numbers.h>
// conda-forge's httplib sets this, which needs one more library in an old glibc. A server has no
// use for it.
#undef CPPHTTPLIB_USE_NON_BLOCKING_GETADDRINFO
#include <httplib.h>
#include <spdlog/spdlog.h>

#include <list>

#include "proto/common/text.h"
#include "server/web/page.h"
#include "server/web/peer.h"

namespace gpubench::web {
namespace {

constexpr std::size_t kMaxFormBytes = 4096;

// Gives each connection a thread of its own. httplib's own pool has eight, and a connection holds
// one for as long as it is open, however idle.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  // Void in older versions of httplib, and bool in newer ones.
  using Queued = decltype(std::declval<httplib::TaskQueue>().enqueue({}));

  Queued enqueue(std::function<void()> serve) override {
    constexpr std::size_t kMostConnections = 1000;
    const auto has_ended = [](const std::future<void>& thread) {
      return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    };
    for (threads_.remove_if(has_ended); threads_.size() >= kMostConnections;
         threads_.remove_if(has_ended))
      threads_.front().wait_for(std::chrono::milliseconds(100));
    try {
      threads_.push_back(std::async(std::launch::async, serve));
    } catch (const std::system_error& error) {
      // An exception would end the listener for good.
      spdlog::warn("A page gets no thread of its own: {}", error.what());
      serve();
    }
    return static_cast<Queued>(true);
  }

  void shutdown() override { threads_.clear(); }

 private:
  std::list<std::future<void>> threads_;
};

// Ends this process's connections on that port. httplib would wait for each until its peer leaves,
// and does not tell its sockets.
void HangUp(int port) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    int fd = -1;
    // The port has the same place in an IPv4 address.
    sockaddr_in6 own{};
    socklen_t size = sizeof(own);
    if (absl::SimpleAtoi(entry.path().filename().string(), &fd) &&
        ::getsockname(fd, reinterpret_cast<sockaddr*>(&own), &size) == 0 &&
        (own.sin6_family == AF_INET || own.sin6_family == AF_INET6) && ntohs(own.sin6_port) == port)
      ::shutdown(fd, SHUT_RDWR);
  }
}

std::unique_ptr<httplib::Server> ServerFor(const std::optional<config::Tls>& tls) {
  auto server =
      tls ? std::make_unique<httplib::SSLServer>(tls->certificate.c_str(), tls->key.c_str())
          : std::make_unique<httplib::Server>();
  // By default, a second daemon could bind the same port.
  server->set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  server->set_payload_max_length(kMaxFormBytes);
  server->set_tcp_nodelay(true);
  server->new_task_queue = [] { return new ThreadPerConnection; };
  // An idle connection holds a thread.
  server->set_keep_alive_timeout(1);
  return server;
}

// httplib would read a body of any other form whole, however long.
bool IsSmallForm(const httplib::Request& request) {
  std::uint64_t bytes = 0;
  return request.method == "POST" &&
         absl::SimpleAtoi(request.get_header_value("Content-Length"), &bytes) &&
         bytes <= kMaxFormBytes && !request.has_header("Transfer-Encoding") &&
         !request.has_header("Content-Encoding") &&
         request.get_header_value("Content-Type") == "application/x-www-form-urlencoded";
}

// Older versions of httplib cut a value at its last "=", and cases' names have those.
httplib::Params ParametersOf(const std::string& target) {
  httplib::Params parameters;
  const std::size_t start = target.find('?');
  if (start == std::string::npos) return parameters;
  std::string escaped;
  bool is_value = false;
  for (const char c : target.substr(start + 1)) {
    escaped += c == '=' && is_value ? "%3D" : std::string(1, c);
    is_value = c != '&' && (is_value || c == '=');
  }
  httplib::detail::parse_query_text(escaped, parameters);
  return parameters;
}

Response Answer(Site& site, const httplib::Request& asked, int port) {
  Request request{.route = {asked.path},
                  .is_post = asked.method == "POST",
                  .authorization = asked.get_header_value("Authorization"),
                  .cookies = asked.get_header_value("Cookie"),
                  .is_another_user = site.is_private() && IsAnotherUser(asked.remote_port, port)};
  for (const httplib::Params& parameters : {asked.params, ParametersOf(asked.target)}) {
    for (const auto& [name, value] : parameters) request.route.query[name] = ValidUtf8(value);
  }
  try {
    return site.Answer(std::move(request));
  } catch (const std::exception& error) {
    spdlog::error("A page failed: {:?}", error.what());
    return {500, "text/plain", "The daemon failed. Its log has the cause.\n"};
  }
}

void Send(Response answer, const httplib::Request& request, httplib::Response& response) {
  answer.headers.insert({{"Cache-Control", "no-store"},
                         {"Content-Security-Policy", kSitePolicy},
                         {"Referrer-Policy", "no-referrer"},
                         {"X-Content-Type-Options", "nosniff"}});
  response.status = answer.status;
  response.headers.insert(answer.headers.begin(), answer.headers.end());
  response.set_content(answer.body, answer.type);
  // httplib has no settings for these. Its Brotli takes seconds for a page, and it would send as
  // many copies of one as there are ranges.
  auto& own = const_cast<httplib::Request&>(request);
  const bool takes_gzip = own.get_header_value("Accept-Encoding").find("gzip") != std::string::npos;
  own.headers.erase("Accept-Encoding");
  if (takes_gzip) own.set_header("Accept-Encoding", "gzip");
  own.ranges.clear();
}

}  // namespace

WebServer::WebServer(Site& site, std::string host, int port, const std::optional<config::Tls>& tls)
    : server_(ServerFor(tls)), port_(port) {
  const auto serve = [this, &site](const httplib::Request& request, httplib::Response& response) {
    Send(Answer(site, request, port_), request, response);
  };
  server_->Post("/[\\w/.:-]{0,200}", serve);
  // Before routing, so that no other body is ever read.
  server_->set_pre_routing_handler(
      [serve](const httplib::Request& request, httplib::Response& response) {
        const std::string origin = request.get_header_value("Sec-Fetch-Site");
        if (IsSmallForm(request) && (origin.empty() || origin == "same-origin"))
          return httplib::Server::HandlerResponse::Unhandled;
        if (request.method == "GET" || request.method == "HEAD") {
          serve(request, response);
        } else {
          Send({405, "text/plain", "The dashboard is read-only.\n", {{"Allow", "GET, HEAD"}}},
               request, response);
        }
        return httplib::Server::HandlerResponse::Handled;
      });
  std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
  if (port == 0) port_ = server_->bind_to_any_port(host);
  if (port == 0 ? port_ < 0 : !server_->bind_to_port(host, port))
    throw Error(Code::kUnavailable, "Cannot listen on port {} of {}. Is it in use?", port, host);
}

void WebServer::Start() {
  listening_ = std::async(std::launch::async, [this] { server_->listen_after_bind(); });
  // Until then, stop() would do nothing.
  while (!server_->is_running()) std::this_thread::yield();
}

WebServer::~WebServer() {
  server_->stop();
  // A connection may be accepted just after any one look.
  while (listening_.valid() &&
         listening_.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready)
    HangUp(port_);
}

}  // namespace gpubench::web
