#include "server/api/service.h"

#include <unistd.h>

#include <csignal>

#include "gpubench/v1/service.grpc.pb.h"
#include "server/admin/diagnose.h"
#include "server/admin/tokens.h"
#include "server/api/upload_watch.h"
#include "server/ingest/post.h"
#include "server/ingest/upload.h"
#include "server/records/names.h"
#include "server/records/paging.h"

namespace gpubench::api {
namespace {

using grpc::ServerContext;

// Each of these defines a call by what it does with `caller` and `request`, and with `response` or
// `send`. The authorizer knows the call by its name.
#define GPUBENCH_SERVE(Name, parameters, ...)                                                      \
  grpc::Status Name parameters override {                                                          \
    return authorizer_.Serve(#Name, call,                                                          \
                             [&]([[maybe_unused]] const access::Caller& caller) { __VA_ARGS__; }); \
  }
#define GPUBENCH_UNARY(Name, ...)                                                          \
  GPUBENCH_SERVE(Name,                                                                     \
                 (ServerContext * call, [[maybe_unused]] const v1::Name##Request* request, \
                  [[maybe_unused]] v1::Name##Response* response),                          \
                 __VA_ARGS__)
#define GPUBENCH_STREAM(Name, ...)                                                         \
  GPUBENCH_SERVE(Name,                                                                     \
                 (ServerContext * call, [[maybe_unused]] const v1::Name##Request* request, \
                  grpc::ServerWriter<v1::Name##Response>* writer),                         \
                 const auto send = SendTo(writer, authorizer_.Rechecker(*call));           \
                 __VA_ARGS__)
// `receiver` is given each of the request's pieces.
#define GPUBENCH_UPLOAD(Name, receiver)                                                 \
  GPUBENCH_SERVE(Name,                                                                  \
                 (ServerContext * call, grpc::ServerReader<v1::Name##Request> * reader, \
                  v1::Name##Response * response),                                       \
                 *response = Receive(*call, *reader, receiver))

template <typename Response>
auto SendTo(grpc::ServerWriter<Response>* writer, std::function<void()> recheck) {
  return [writer, recheck = std::move(recheck)](const Response& response) {
    recheck();
    if (!writer->Write(response)) throw Error(Code::kCancelled, "The caller has left.");
  };
}

template <typename Send>
void SendPlan(v1::PlanRunResponse plan, const Send& send) {
  const auto cases = std::move(*plan.mutable_cases());
  plan.clear_cases();
  records::SendInPieces(std::move(plan), cases, send);
}

template <typename Send>
void SendDiff(const analysis::DiffResult& diff, const Send& send) {
  v1::DiffRunsResponse first;
  *first.mutable_summary() = diff.summary;
  records::SendInPieces(std::move(first), diff.cases, send);
}

class Calls final : public v1::GpuBench::Service {
 public:
  Calls(Parts& parts, Authorizer& authorizer, const Listeners& listeners, web::Site& site,
        const std::atomic<bool>& is_closed)
      : parts_(parts),
        authorizer_(authorizer),
        listeners_(listeners),
        site_(site),
        is_closed_(is_closed) {}

 private:
  GPUBENCH_UNARY(FindMissingFiles, *response = ingest::FindMissingFiles(parts_.intake, *request))
  GPUBENCH_UPLOAD(UploadFiles, ingest::Upload(parts_.intake))
  GPUBENCH_UPLOAD(PostRun, ingest::Post(parts_.intake, caller))

  GPUBENCH_UNARY(ListKernels, *response = parts_.preparer.ListKernels(caller, *request))
  GPUBENCH_STREAM(PlanRun, SendPlan(parts_.preparer.PlanRun(caller, *request), send))
  GPUBENCH_UNARY(SubmitRun, *response->mutable_run() = parts_.registry.Submit(caller, *request))
  GPUBENCH_UNARY(CancelRun,
                 *response->mutable_run() = parts_.registry.Cancel(caller, request->run()))
  GPUBENCH_STREAM(WatchRun, parts_.registry.Watch(caller, *request, {send, WhileAllowed(*call)}))

  GPUBENCH_UNARY(GetRun, *response = parts_.queries.GetRun(caller, *request))
  GPUBENCH_UNARY(ListRuns, *response = parts_.queries.ListRuns(caller, *request))
  GPUBENCH_UNARY(GetHistory, *response = parts_.queries.GetHistory(caller, *request))
  GPUBENCH_STREAM(DiffRuns, SendDiff(parts_.queries.DiffRuns(caller, *request), send))
  GPUBENCH_STREAM(ReadProfile, parts_.queries.ReadProfile(caller, *request, send))
  GPUBENCH_STREAM(ReadAssembly, parts_.queries.ReadAssembly(caller, *request, send))
  GPUBENCH_STREAM(ExportRuns, parts_.queries.ExportRuns(caller, *request, send))
  GPUBENCH_UNARY(GetLink, response->set_url(site_.Link(caller, *request)))
  GPUBENCH_STREAM(ReadReport, site_.Report(caller, request->view(), [&](const std::string& html) {
    records::SendBytes<v1::ReadReportResponse>(html, send);
  }))

  GPUBENCH_UNARY(SetPin, *response = records::SetPin(parts_.db, caller, *request))
  GPUBENCH_UNARY(RemovePin, *response = records::RemovePin(parts_.db, caller, *request))
  GPUBENCH_UNARY(ListPins, *response = records::ListPins(parts_.db, caller, *request))
  GPUBENCH_UNARY(SetAlias, *response = records::SetAlias(parts_.db, caller, *request))
  GPUBENCH_UNARY(ListAliases, *response = records::ListAliases(parts_.db, caller, *request))

  GPUBENCH_UNARY(GetCaller, *response->mutable_token() = caller.token())
  GPUBENCH_UNARY(CreateToken, *response = NewToken(caller, *request))
  GPUBENCH_UNARY(ListTokens, *response = admin::ListTokens(parts_.db))
  GPUBENCH_UNARY(RevokeToken, *response = admin::RevokeToken(parts_.db, caller, *request))

  GPUBENCH_UNARY(ListDevices, *response = parts_.status.ListDevices())
  GPUBENCH_UNARY(GetStatus, *response = parts_.status.GetStatus(caller))
  GPUBENCH_UNARY(Diagnose, *response = admin::Diagnose(parts_.pool, parts_.environments, parts_.db,
                                                       parts_.data, *request))
  GPUBENCH_UNARY(DrainDevice, *response = parts_.upkeep.DrainDevice(caller, *request))
  GPUBENCH_UNARY(ResumeDevice, parts_.upkeep.ResumeDevice(caller, *request))
  GPUBENCH_STREAM(ReadBackup, parts_.upkeep.ReadBackup(caller, send))
  GPUBENCH_UNARY(Prune,
                 *response = parts_.pruner.Prune(caller, *request, [&] { return IsWanted(*call); }))
  GPUBENCH_UNARY(StopDaemon, Stop())

  template <typename Request, typename Receiver>
  auto Receive(ServerContext& call, grpc::ServerReader<Request>& reader, Receiver receiver)
      -> decltype(receiver.Finish()) {
    {
      UploadWatch watch(call, [&] { authorizer_.Identify(call); }, parts_.intake.patience);
      for (Request piece; watch.Await([&] { return reader.Read(&piece); });) receiver.Add(piece);
    }
    return receiver.Finish();
  }

  bool IsWanted(const ServerContext& call) const { return !is_closed_ && !call.IsCancelled(); }

  // As IsWanted(), for a call that may outlast its token.
  std::function<bool()> WhileAllowed(const ServerContext& call) const {
    return [this, &call, recheck = authorizer_.Rechecker(call)] {
      recheck();
      return IsWanted(call);
    };
  }

  v1::CreateTokenResponse NewToken(const access::Caller& caller,
                                   const v1::CreateTokenRequest& request) const {
    if (!listeners_.tcp) {
      throw Error(Code::kFailedPrecondition,
                  "This daemon listens only on a Unix socket, which takes no tokens. Name a lab's "
                  "with --server, or set one up with `gpubenchd init`.");
    }
    v1::CreateTokenResponse created = admin::CreateToken(parts_.db, caller, request);
    listeners_.Complete(created);
    return created;
  }

  void Stop() const {
    if (listeners_.tcp) {
      throw Error(Code::kPermissionDenied,
                  "A daemon on TCP is shared, so only its operator stops it, with SIGTERM.");
    }
    ::kill(::getpid(), SIGTERM);
  }

  Parts& parts_;
  Authorizer& authorizer_;
  const Listeners& listeners_;
  web::Site& site_;
  const std::atomic<bool>& is_closed_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewService(Parts& parts, Authorizer& authorizer,
                                          const Listeners& listeners, web::Site& site,
                                          const std::atomic<bool>& is_closed) {
  return std::make_unique<Calls>(parts, authorizer, listeners, site, is_closed);
}

}  // namespace gpubench::api
