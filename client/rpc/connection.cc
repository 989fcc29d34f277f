#include "client/rpc/connection.h"

#include <absl/strings/str_replace.h>
#include <pwd.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "client/checkout/ci.h"
#include "client/checkout/home.h"
#include "client/format/text.h"
#include "proto/error.h"
#include "proto/units.h"

namespace gpubench::client {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

std::string LoginName() {
  if (const passwd* user = ::getpwuid(::geteuid())) return Printable(user->pw_name);
  // A container often runs under an id that has no name.
  return fmt::format("uid{}", ::geteuid());
}

void CheckAddress(std::string_view address) {
  constexpr std::string_view kUnix = "unix:";
  const std::string_view port = address.substr(address.rfind(':') + 1);
  const bool valid =
      address.starts_with(kUnix)
          ? address != kUnix && address.size() - kUnix.size() < sizeof(sockaddr_un::sun_path)
          : !port.empty() && port.size() + 1 < address.size() &&
                port.find_first_not_of("0123456789") == std::string_view::npos &&
                address.find('/') == std::string_view::npos;
  if (!valid) {
    throw Invalid(R"("{}" is not a server's address. Give --server or GPUBENCH_SERVER HOST:PORT, )"
                  "local, or unix:PATH with a path of at most {} bytes.",
                  address, sizeof(sockaddr_un::sun_path) - 1);
  }
}

std::shared_ptr<grpc::Channel> OpenChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  // Channels share connections by default, and with them a backoff of seconds after a failure.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Despite its name, this is how long a silent host gets to accept.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5'000);
  // Notices a connection that died during a long wait. Servers refuse pings under 5 minutes apart.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 330'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const bool is_socket = address.starts_with("unix:");
  if (is_socket || address.starts_with("localhost:") || address.starts_with("127.") ||
      address.starts_with("[::1]:")) {
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  // gRPC takes a URI.
  const std::string target =
      is_socket ? absl::StrReplaceAll(address, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}})
                : "dns:///" + address;
  return grpc::CreateCustomChannel(target, grpc::InsecureChannelCredentials(), arguments);
}

Error ErrorOf(const grpc::Status& status, const std::string& address) {
  switch (status.error_code()) {
    case grpc::StatusCode::UNAVAILABLE:
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      return {Code::kUnavailable,
              "Cannot reach the daemon at {}: {}\nCheck that gpubenchd runs there, or name another "
              "with --server.",
              address, status.error_message()};
    case grpc::StatusCode::UNIMPLEMENTED:
      return {Code::kInternal,
              "The server at {} does not know this call. Check that it is a gpubenchd of version "
              "{} or later.",
              address, GPUBENCH_VERSION};
    default:
      return {static_cast<Code>(status.error_code()), "{}", status.error_message()};
  }
}

}  // namespace

Connection::Connection(const std::string& server, const Patience& patience)
    : address_(server), patience_(patience) {
  const char* configured = std::getenv("GPUBENCH_SERVER");
  if (address_.empty() && configured != nullptr) address_ = configured;
  if (address_.empty() || address_ == "local") {
    const std::optional<std::filesystem::path> home = HomeFolder();
    if (!home) throw Invalid("HOME is not set. Set GPUBENCH_HOME to a folder for your runs.");
    address_ = "unix:" + private_daemon_.emplace(*home).socket().string();
  }
  CheckAddress(address_);
  // Nobody waits at a CI job, whose network may still be coming up.
  if (FindCiJob()) patience_.at_first = patience_.later;
  if (const char* given = std::getenv("GPUBENCH_PATIENCE"); given != nullptr && *given != '\0') {
    try {
      patience_.at_first = patience_.later = std::chrono::ceil<milliseconds>(ParseDuration(given));
    } catch (const Error& error) {
      throw Invalid("GPUBENCH_PATIENCE: {}", error.what());
    }
  }
}

void Connection::Retry(const std::function<grpc::Status(Stub&, grpc::ClientContext&)>& attempt) {
  static const std::string user = LoginName();
  constexpr milliseconds kFirstPause(100);
  milliseconds pause = kFirstPause;
  Clock::time_point last_heard;
  for (bool again = false;; again = true) {
    const std::shared_ptr<Stub> stub = Connect(again);
    if (!again) last_heard = Clock::now();
    grpc::ClientContext context;
    context.AddMetadata("gpubench-user-bin", user);
    const std::size_t answers_before = answers_;
    const grpc::Status status = attempt(*stub, context);
    if (status.ok()) break;
    // The wait counts from when the daemon was lost, however long the attempt had gone well.
    if (answers_ != answers_before || (!again && answers_ > 0)) {
      last_heard = Clock::now();
      pause = kFirstPause;
    }
    // The private daemon may have been caught just as it left, and the next one will answer.
    const milliseconds patience =
        answers_ > 0 || private_daemon_ ? patience_.later : patience_.at_first;
    if (status.error_code() != grpc::StatusCode::UNAVAILABLE ||
        Clock::now() + pause > last_heard + patience) {
      throw ErrorOf(status, address_);
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, milliseconds(2000));
  }
  ++answers_;
}

std::shared_ptr<Stub> Connection::Connect(bool afresh) {
  const std::scoped_lock lock(mutex_);
  if (stub_ && !afresh) return stub_;
  if (private_daemon_ && !private_daemon_->IsRunning()) {
    // A crash leaves the socket behind. A daemon that took it along was told to go.
    if (answers_ > 0 && !std::filesystem::exists(private_daemon_->socket())) {
      throw Error(Code::kUnavailable, "The private daemon was stopped.");
    }
    constexpr int kMostStarts = 5;
    if (++starts_ > kMostStarts) {
      throw Error(Code::kUnavailable, "The private daemon keeps ending. See why in {}.",
                  private_daemon_->log().string());
    }
    private_daemon_->Start();
  }
  return stub_ = v1::GpuBench::NewStub(OpenChannel(address_));
}

}  // namespace gpubench::client
