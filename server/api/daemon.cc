#include "server/api/daemon.h"

#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "proto/process.h"
#include "server/api/address.h"
#include "server/api/service.h"

namespace gpubench::api {
namespace {

constexpr int kMaxRequestBytes = 16 << 20;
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

Fd Lock(const std::filesystem::path& file, const std::filesystem::path& guarded) {
  Fd fd(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!fd) throw SystemError("Cannot open " + file.string());
  if (::flock(fd.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw SystemError("Cannot lock " + file.string());
    throw AlreadyRunning(Code::kUnavailable, "Another gpubenchd is using {}.", guarded.string());
  }
  return fd;
}

std::unique_ptr<grpc::Server> Listen(const Address& address, Service& service) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  // Otherwise two daemons could bind one port, and each get half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  int port = 0;
  // gRPC decodes the address as it would a URI.
  builder.AddListeningPort(absl::StrReplaceAll(address.text, {{"%", "%25"}}),
                           grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(&service);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) throw Error(Code::kUnavailable, "Cannot listen on {}. Is it in use?", address.text);
  server->GetHealthCheckService()->SetServingStatus(v1::GpuBench::service_full_name(), true);
  spdlog::info("listening on {}",
               address.socket ? address.text : fmt::format("{}:{}", address.host, port));
  return server;
}

void WaitForTheEnd(const sigset_t& signals, std::optional<Seconds> idle_exit, Service& service,
                   runs::Scheduler& scheduler) {
  const timespec pulse{.tv_nsec = 250'000'000};
  auto busy_at = std::chrono::steady_clock::now();
  while (sigtimedwait(&signals, nullptr, idle_exit ? &pulse : nullptr) < 0) {
    const auto now = std::chrono::steady_clock::now();
    busy_at =
        std::max(busy_at, scheduler.Unended().empty() ? service.QuietSince().value_or(now) : now);
    if (idle_exit && now - busy_at >= *idle_exit) return;
  }
}

}  // namespace

void RunDaemon(const DaemonOptions& options) {
  const sigset_t signals = TakeSignals();
  spdlog::set_default_logger(spdlog::stderr_color_mt("gpubenchd"));
  // Whoever can reach the socket can run code as this user, and the database holds people's
  // sources.
  ::umask(0077);
  const std::filesystem::path data = std::filesystem::absolute(options.data);
  const Address address = ParseAddress(
      options.listen.empty() ? "unix:" + (data / "gpubench.sock").string() : options.listen);
  std::filesystem::create_directories(data);
  const Fd data_lock = Lock(data / "lock", data);
  // gRPC would silently take the socket from a daemon that has another folder.
  const Fd socket_lock =
      address.socket ? Lock(address.socket->string() + ".lock", *address.socket) : Fd();

  runs::Context context({.data = data,
                         .worker = InstallPrefix() / "bin/gpubench-worker",
                         .catalog = InstallPrefix() / "share/gpubench/kernels",
                         .build_jobs = options.build_jobs});
  spdlog::info("gpubenchd {}, with its data in {}", GPUBENCH_VERSION, data.string());
  for (const v1::Device& device : context.pool.description().devices())
    spdlog::info("{}: {}", device.id(), device.model());
  for (const std::string& notice : context.pool.description().notices()) spdlog::warn("{}", notice);

  runs::Scheduler scheduler(context);
  const std::function<void()> stop = [] { ::kill(::getpid(), SIGTERM); };
  Service service(context, scheduler, address.socket ? stop : nullptr);
  const std::unique_ptr<grpc::Server> server = Listen(address, service);
  WaitForTheEnd(signals, options.idle_exit, service, scheduler);
  // First, since the signal may have reached the workers too.
  scheduler.Interrupt();
  spdlog::info("stopping");
  service.Close();
  server->Shutdown(std::chrono::system_clock::now() + kGrace);
}

}  // namespace gpubench::api
