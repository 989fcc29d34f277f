#include "server/api/daemon.h"

#include <absl/strings/str_replace.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "gpubench/v1/service.grpc.pb.h"
#include "proto/common/environment.h"
#include "proto/common/process.h"
#include "server/admin/tokens.h"
#include "server/api/lock.h"
#include "server/api/service.h"
#include "server/web/web_server.h"

namespace gpubench::api {
namespace {

constexpr int kMaxRequestBytes = 16 << 20;
// Each call that is going on has one. Beyond them, calls are refused.
constexpr int kMaxThreads = 2000;
// How long calls get to end by themselves.
constexpr std::chrono::seconds kGrace(2);

sigset_t TakeSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Each client and each worker takes some, and the usual 1,024 are soon gone.
void RaiseDescriptorLimit() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 16384));
  ::setrlimit(RLIMIT_NOFILE, &files);
}

// deploy/setup.sh links there the programs that the host lacks, such as a new enough g++.
void AddOwnProgramsToPath() {
  const std::filesystem::path folder = InstallPrefix() / "lib/gpubench/bin";
  if (!exists(folder)) return;
  ::setenv("PATH", fmt::format("{}:{}", folder.string(), Variable("PATH")).c_str(), 1);
}

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const Listeners& listeners) {
  if (!listeners.identity) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({listeners.identity->key, listeners.identity->certificate});
  return grpc::SslServerCredentials(tls);
}

// Leaves the port that it got in `listeners`.
std::unique_ptr<grpc::Server> Listen(Listeners& listeners, grpc::Service& service,
                                     const Authorizer& authorizer) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  // A port has one daemon. By gRPC's default, two could bind it and each get half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Frees what a laptop held when it went to sleep.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 600'000);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
  int port = 0;
  if (listeners.tcp)
    builder.AddListeningPort(listeners.tcp->text(), CredentialsOf(listeners), &port);
  const std::string socket = "unix:" + listeners.socket.value_or("").string();
  // gRPC decodes the address as it would a URI.
  if (listeners.socket) {
    builder.AddListeningPort(absl::StrReplaceAll(socket, {{"%", "%25"}}),
                             grpc::InsecureServerCredentials());
  }
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> guards;
  guards.push_back(authorizer.ForOtherServices());
  builder.experimental().SetInterceptorCreators(std::move(guards));
  builder.RegisterService(&service);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) {
    throw Error(Code::kUnavailable, "Cannot listen on {}. Is it in use?",
                listeners.tcp ? listeners.tcp->text() : socket);
  }
  server->GetHealthCheckService()->SetServingStatus(v1::GpuBench::service_full_name(), true);
  if (listeners.tcp) listeners.tcp->port = port;
  spdlog::info("listening on {}", listeners.tcp ? listeners.tcp->text() : socket);
  return server;
}

std::unique_ptr<web::WebServer> ServeWeb(web::Site& site, const config::DaemonConfig& config,
                                         const Listeners& listeners) {
  if (!listeners.web) return nullptr;
  try {
    auto server = std::make_unique<web::WebServer>(site, listeners.web->host, listeners.web->port,
                                                   listeners.identity ? config.tls : std::nullopt);
    Address known = listeners.web_advertised;
    if (known.port == 0) known.port = server->port();
    const std::string origin = (listeners.identity ? "https://" : "http://") + known.text();
    site.SetOrigin(origin);
    server->Start();
    spdlog::info("dashboard at {}", origin);
    return server;
  } catch (const Error& error) {
    // A container may have no loopback, and a private daemon is of use without one.
    if (!config.web.empty()) throw;
    spdlog::warn("There is no dashboard. {}", error.what());
    return nullptr;
  }
}

void Announce(Parts& parts, const config::DaemonConfig& config, const Listeners& listeners) {
  spdlog::info("gpubenchd {}, with its data in {}", GPUBENCH_VERSION, parts.data.path().string());
  for (const v1::Device& device : parts.pool.description().devices())
    spdlog::info("{}: {}", device.id(), device.model());
  for (const std::string& notice : parts.pool.description().notices()) spdlog::warn("{}", notice);
  if (!listeners.tcp) return;
  if (config.insecure_no_tls) spdlog::warn("There is no TLS: tokens travel in the clear.");
  if (config.insecure_no_sandbox)
    spdlog::warn("There is no sandbox: whoever may run a kernel has all of this account.");
  if (::geteuid() == 0) spdlog::warn("Users' code runs as root. Give the daemon its own account.");
  if (!listeners.socket)
    spdlog::warn("The data folder's path is too long for the operator's socket.");
  if (listeners.socket &&
      std::ranges::none_of(admin::ListTokens(parts.db).tokens(), access::Works)) {
    spdlog::warn(
        "Nobody has a token. Make one with `gpubench admin token create NAME --role admin --server "
        "unix:{}`.",
        listeners.socket->string());
  }
}

void WaitForTheEnd(const sigset_t& signals, std::optional<Seconds> idle_exit,
                   Authorizer& authorizer, const web::Site& site, records::LiveRuns& registry) {
  const timespec pulse{.tv_nsec = 250'000'000};
  auto busy_at = std::chrono::steady_clock::now();
  while (sigtimedwait(&signals, nullptr, idle_exit ? &pulse : nullptr) < 0) {
    const auto now = std::chrono::steady_clock::now();
    busy_at = std::max({busy_at, site.last_visit(),
                        registry.Unended().empty() ? authorizer.QuietSince().value_or(now) : now});
    if (idle_exit && now - busy_at >= *idle_exit) return;
  }
}

}  // namespace

void RunDaemon(const DaemonOptions& options) {
  const sigset_t signals = TakeSignals();
  RaiseDescriptorLimit();
  AddOwnProgramsToPath();
  const config::DaemonConfig& config = options.config;
  const std::filesystem::path data = std::filesystem::absolute(options.data).lexically_normal();
  Listeners listeners = ListenersOf(config, data);
  const DataLock data_lock(data);
  // gRPC would silently take the socket from a daemon that has another folder.
  const Fd socket_lock =
      listeners.socket ? Lock(listeners.socket->string() + ".lock", *listeners.socket) : Fd();

  Parts parts(config, data, /*is_shared=*/listeners.tcp.has_value());
  Announce(parts, config, listeners);
  const access::Authenticator authenticator(parts.db);
  web::Site site(authenticator, parts.queries, parts.status, /*is_private=*/!listeners.tcp);
  const std::unique_ptr<web::WebServer> web = ServeWeb(site, config, listeners);
  Authorizer authorizer(authenticator, parts.meters);
  std::atomic<bool> is_closed = false;
  const std::unique_ptr<grpc::Service> service =
      NewService(parts, authorizer, listeners, site, is_closed);
  const std::unique_ptr<grpc::Server> server = Listen(listeners, *service, authorizer);
  WaitForTheEnd(signals, options.idle_exit, authorizer, site, parts.registry);
  // Runs are interrupted first, since the signal may have reached their workers too.
  parts.registry.Interrupt();
  parts.builds.StopDescribing();
  spdlog::info("stopping");
  is_closed = true;
  server->Shutdown(std::chrono::system_clock::now() + kGrace);
}

}  // namespace gpubench::api
