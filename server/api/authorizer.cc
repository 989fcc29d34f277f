#include "server/api/authorizer.h"

#include <spdlog/spdlog.h>

#include "gpubench/v1/service.grpc.pb.h"
#include "proto/common/error.h"
#include "proto/common/text.h"

namespace gpubench::api {
namespace {

using Clock = std::chrono::steady_clock;
using grpc::experimental::Interceptor;
using grpc::experimental::ServerRpcInfo;

constexpr std::size_t kMaxCallerBytes = 100;
// A status travels in metadata, of which clients take 8 KiB, and a byte of it may become three.
constexpr std::size_t kMaxMessageBytes = 2400;

std::string Metadata(const grpc::ServerContextBase& call, const char* key) {
  const auto entry = call.client_metadata().find(key);
  if (entry == call.client_metadata().end()) return "";
  return {entry->second.data(), entry->second.size()};
}

// Other failures are the caller's own mistakes, whose messages quote what they sent.
void Log(std::string_view name, const std::string& user, const std::string& peer,
         const grpc::Status& status) {
  switch (status.error_code()) {
    case grpc::UNAUTHENTICATED:
    case grpc::RESOURCE_EXHAUSTED:
      return spdlog::warn("user={:?} peer={} {} refused: {:?}", user, peer, name,
                          status.error_message());
    case grpc::PERMISSION_DENIED:
      return spdlog::warn("user={:?} peer={} {} denied", user, peer, name);
    case grpc::INTERNAL:
      return spdlog::error("user={:?} {} failed: {:?}", user, name, status.error_message());
    default:
      return;
  }
}

class Guard final : public Interceptor {
 public:
  Guard(const Authorizer& authorizer, grpc::ServerContextBase& call)
      : authorizer_(authorizer), call_(call) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            grpc::experimental::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
      try {
        authorizer_.Identify(call_);
      } catch (const std::exception&) {
        call_.TryCancel();
      }
    }
    batch->Proceed();
  }

 private:
  const Authorizer& authorizer_;
  grpc::ServerContextBase& call_;
};

class Guards final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit Guards(const Authorizer& authorizer) : authorizer_(authorizer) {}

  Interceptor* CreateServerInterceptor(ServerRpcInfo* info) override {
    if (std::string_view(info->method()).starts_with(own_)) return nullptr;
    return new Guard(authorizer_, *info->server_context());
  }

 private:
  const Authorizer& authorizer_;
  const std::string own_ = fmt::format("/{}/", v1::GpuBench::service_full_name());
};

}  // namespace

access::Caller Authorizer::Identify(const grpc::ServerContextBase& call) const {
  if (!call.peer().starts_with("unix:"))
    return authenticator_.Identify(Metadata(call, "authorization"));
  const std::string name = Metadata(call, "gpubench-user-bin");
  if (name.size() > kMaxCallerBytes || name != ValidUtf8(name))
    throw Invalid("A caller's name is UTF-8, of {} bytes at most.", kMaxCallerBytes);
  return access::Caller::Operator(name.empty() ? "anonymous" : name);
}

std::function<void()> Authorizer::Rechecker(const grpc::ServerContextBase& call) const {
  return [this, &call, checked = Clock::now()]() mutable {
    if (Clock::now() - checked < std::chrono::seconds(1)) return;
    Identify(call);
    checked = Clock::now();
  };
}

grpc::Status Authorizer::Serve(std::string_view name, const grpc::ServerContext* call,
                               const std::function<void(const access::Caller&)>& handler) {
  const Clock::time_point start = Clock::now();
  {
    const MutexLock lock(mutex_);
    ++calls_;
  }
  grpc::Status status;
  std::string user;
  try {
    const access::Caller caller = Identify(*call);
    user = caller.name();
    caller.RequireCall(name);
    handler(caller);
  } catch (const Error& error) {
    status = {static_cast<grpc::StatusCode>(error.code()), Abridge(error.what(), kMaxMessageBytes)};
  } catch (const std::exception& error) {
    status = {grpc::INTERNAL, Abridge(error.what(), kMaxMessageBytes)};
  }
  Log(name, user, call->peer(), status);
  meters_.CountCall(name, status.error_code(), Clock::now() - start);
  const MutexLock lock(mutex_);
  --calls_;
  last_call_ = Clock::now();
  return status;
}

std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>
Authorizer::ForOtherServices() const {
  return std::make_unique<Guards>(*this);
}

std::optional<Clock::time_point> Authorizer::QuietSince() {
  const MutexLock lock(mutex_);
  return calls_ == 0 ? std::optional(last_call_) : std::nullopt;
}

}  // namespace gpubench::api
