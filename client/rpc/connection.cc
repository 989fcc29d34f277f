#include "client/rpc/connection.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "client/checkout/ci.h"
#include "client/checkout/home.h"
#include "client/format/text.h"
#include "client/rpc/channel.h"
#include "client/rpc/proxy.h"
#include "proto/common/environment.h"
#include "proto/common/error.h"
#include "proto/common/units.h"

namespace gpubench::client {
namespace {

using std::chrono::milliseconds;
using Clock = std::chrono::steady_clock;

std::string LoginName() {
  if (const passwd* user = ::getpwuid(::geteuid())) return Printable(user->pw_name);
  // A container often runs under an id that has no name.
  return fmt::format("uid{}", ::geteuid());
}

// gRPC reports a failed handshake much as it does a host that is down.
std::string_view TlsAdvice(const Login& login) {
  if (login.server.starts_with("unix:")) return "";
  return UsesTls(login) ? " If it does, take --ca or GPUBENCH_CA from a new login line."
                        : " If it uses TLS, give --ca or GPUBENCH_CA as its login line does.";
}

Error ErrorOf(const grpc::Status& status, const Login& login) {
  const std::string& address = login.server;
  switch (status.error_code()) {
    case grpc::StatusCode::UNAVAILABLE:
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      if (const std::string proxy = ProxyVariableFor(address); !proxy.empty()) {
        return {Code::kUnavailable,
                "Cannot reach the daemon at {} through the proxy that {} names: {}\nTo connect "
                "directly, run `{}`.",
                address,
                proxy,
                status.error_message(),
                CommandToBypassProxy(address)};
      }
      return {Code::kUnavailable,
              "Cannot reach the daemon at {}: {}\nCheck that gpubenchd runs there, or name another "
              "with --server.{}",
              address, status.error_message(), TlsAdvice(login)};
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

Connection::Connection(Login login, const Patience& patience)
    : login_(std::move(login)), patience_(patience) {
  if (login_.server == "local") {
    const std::optional<std::filesystem::path> home = HomeFolder();
    if (!home) throw Invalid("HOME is not set. Set GPUBENCH_HOME to a folder for your runs.");
    login_.server = "unix:" + private_daemon_.emplace(*home).socket().string();
  }
  CheckAddress(login_.server);
  // Nobody waits at a CI job, whose network may still be coming up.
  if (FindCiJob()) patience_.at_first = patience_.later;
  if (const std::string given = Variable("GPUBENCH_PATIENCE"); !given.empty()) {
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
    if (!login_.token.empty()) context.AddMetadata("authorization", "Bearer " + login_.token);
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
      throw ErrorOf(status, login_);
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, milliseconds(2000));
  }
  ++answers_;
}

std::shared_ptr<Stub> Connection::Connect(bool afresh) {
  const MutexLock lock(mutex_);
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
    // Starting may have chosen another folder.
    if (const std::string address = "unix:" + private_daemon_->socket().string();
        address != login_.server)
      login_.server = address;
  }
  return stub_ = v1::GpuBench::NewStub(OpenChannel(login_));
}

}  // namespace gpubench::client
