// What every call passes through: who is calling, whether they may, and how it ended.
#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/support/server_interceptor.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "proto/common/mutex.h"
#include "server/access/caller.h"
#include "server/telemetry/meters.h"

namespace gpubench::api {

// Thread-safe.
class Authorizer {
 public:
  Authorizer(const access::Authenticator& authenticator, telemetry::Meters& meters)
      : authenticator_(authenticator), meters_(meters) {}

  // Runs `handler` if the caller may make the call of that name. Each Error becomes a status.
  grpc::Status Serve(std::string_view name, const grpc::ServerContext* call,
                     const std::function<void(const access::Caller&)>& handler);

  // Throws Error unless the call came by the Unix socket, or has a token that works now.
  access::Caller Identify(const grpc::ServerContextBase& call) const;

  // For a call that can outlast its token: a function that throws as Identify() does, and is cheap
  // enough to call often.
  std::function<void()> Rechecker(const grpc::ServerContextBase& call) const;

  // Cancels those calls to gRPC's own services, health and reflection, that Identify() refuses.
  std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface> ForOtherServices() const;

  // When the last call ended; empty while one is going on.
  std::optional<std::chrono::steady_clock::time_point> QuietSince();

 private:
  const access::Authenticator& authenticator_;
  telemetry::Meters& meters_;
  Mutex mutex_;
  int calls_ ABSL_GUARDED_BY(mutex_) = 0;
  std::chrono::steady_clock::time_point last_call_ ABSL_GUARDED_BY(mutex_) =
      std::chrono::steady_clock::now();
};

}  // namespace gpubench::api
