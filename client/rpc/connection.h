// Calls to a daemon that outlast a passing fault.
#pragma once

#include <grpcpp/grpcpp.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "client/rpc/logins.h"
#include "client/rpc/private_daemon.h"
#include "gpubench/v1/service.grpc.pb.h"
#include "proto/common/mutex.h"

namespace gpubench::client {

using Stub = v1::GpuBench::Stub;

// How long a call keeps trying while the daemon is unavailable.
struct Patience {
  // A daemon that has never answered is most likely not there.
  std::chrono::milliseconds at_first = std::chrono::seconds(1);
  // One that has may be restarting.
  std::chrono::milliseconds later = std::chrono::seconds(60);
};

// Every call throws an Error with the daemon's code and message. Thread-safe.
class Connection {
 public:
  // `server` is "HOST:PORT", "unix:PATH", or "local" for the private daemon, which the first call
  // starts. It goes through ChooseLogin(), and so may be empty.
  explicit Connection(const std::string& server, const Patience& patience = {})
      : Connection(ChooseLogin(server), patience) {}
  explicit Connection(Login login, const Patience& patience = {});

  // Unset for any other server.
  const std::optional<PrivateDaemon>& private_daemon() const { return private_daemon_; }
  const std::string& address() const { return login_.server; }

  // Makes `attempt` until it ends with another status than UNAVAILABLE, or patience runs out.
  void Retry(const std::function<grpc::Status(Stub&, grpc::ClientContext&)>& attempt);

  template <typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) {
    Response response;
    Retry([&](Stub& stub, grpc::ClientContext& context) {
      context.set_deadline(std::chrono::system_clock::now() + kLongestCall);
      return (stub.*method)(&context, request, &response);
    });
    return response;
  }

  template <typename Request, typename Response>
  using StreamMethod = std::unique_ptr<grpc::ClientReader<Response>> (Stub::*)(grpc::ClientContext*,
                                                                               const Request&);

  // Hands each message of a stream to `receive`. After a break it calls `method` again, with
  // whatever `next_request` gives then.
  template <typename Request, typename Response, typename NextRequest, typename Receive>
  void Stream(StreamMethod<Request, Response> method, const NextRequest& next_request,
              const Receive& receive) {
    Retry([&](Stub& stub, grpc::ClientContext& context) {
      const auto reader = (stub.*method)(&context, next_request());
      for (Response message; reader->Read(&message); ++answers_) receive(message);
      return reader->Finish();
    });
  }

  // All messages of a stream, merged. After a break it starts afresh.
  template <typename Request, typename Response>
  Response Collect(StreamMethod<Request, Response> method, const Request& request) {
    Response whole;
    bool is_first = true;
    const auto afresh = [&] {
      whole.Clear();
      is_first = true;
      return request;
    };
    Stream(method, afresh, [&](Response& part) {
      is_first ? whole.Swap(&part) : whole.MergeFrom(part);
      is_first = false;
    });
    return whole;
  }

  // The `data` of all messages of a stream, joined. After a break it starts afresh.
  template <typename Request, typename Response>
  std::string Download(StreamMethod<Request, Response> method, const Request& request) {
    std::string whole;
    const auto afresh = [&] {
      whole.clear();
      return request;
    };
    Stream(method, afresh, [&](const Response& piece) { whole += piece.data(); });
    return whole;
  }

 private:
  static constexpr std::chrono::minutes kLongestCall{2};

  std::shared_ptr<Stub> Connect(bool afresh);

  std::optional<PrivateDaemon> private_daemon_;
  Login login_;
  Patience patience_;
  std::atomic<std::size_t> answers_ = 0;
  Mutex mutex_;
  std::shared_ptr<Stub> stub_ ABSL_GUARDED_BY(mutex_);
  int starts_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace gpubench::client
