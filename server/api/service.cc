#include "server/api/service.h"

#include <spdlog/spdlog.h>

#include "proto/error.h"
#include "proto/text.h"
#include "server/runs/diffs.h"
#include "server/runs/export.h"
#include "server/runs/files.h"
#include "server/runs/history.h"
#include "server/runs/names.h"
#include "server/runs/paging.h"
#include "server/runs/post.h"
#include "server/runs/queries.h"

namespace gpubench::api {
namespace {

using Caller = const std::string&;

constexpr std::size_t kMaxCallerBytes = 100;
// A status travels in metadata, of which clients take 8 KiB, and a byte of it may become three.
constexpr std::size_t kMaxMessageBytes = 2400;

std::string CallerOf(const grpc::ServerContext& call) {
  const auto entry = call.client_metadata().find("gpubench-user-bin");
  if (entry == call.client_metadata().end() || entry->second.empty()) return "anonymous";
  std::string name(entry->second.data(), entry->second.size());
  if (name.size() > kMaxCallerBytes || name != ValidUtf8(name)) {
    throw Invalid("A caller's name is UTF-8, of {} bytes at most.", kMaxCallerBytes);
  }
  return name;
}

grpc::Status StatusOf(Code code, std::string_view message) {
  if (code == Code::kInternal) spdlog::error("{:?}", message);
  return {static_cast<grpc::StatusCode>(code), Abridge(message, kMaxMessageBytes)};
}

template <typename Response>
auto SendTo(grpc::ServerWriter<Response>* writer) {
  return [writer](const Response& response) {
    if (!writer->Write(response)) throw Error(Code::kCancelled, "The caller has left.");
  };
}

}  // namespace

grpc::Status Service::Serve(const Call* call, const std::function<void(Caller)>& handler) {
  std::unique_lock lock(mutex_);
  ++calls_;
  lock.unlock();
  Status status;
  try {
    handler(CallerOf(*call));
  } catch (const Error& error) {
    status = StatusOf(error.code(), error.what());
  } catch (const std::exception& error) {
    status = StatusOf(Code::kInternal, error.what());
  }
  lock.lock();
  --calls_;
  last_call_ = std::chrono::steady_clock::now();
  return status;
}

std::optional<std::chrono::steady_clock::time_point> Service::QuietSince() {
  const std::scoped_lock lock(mutex_);
  return calls_ == 0 ? std::optional(last_call_) : std::nullopt;
}

grpc::Status Service::ListDevices(Call* call, const v1::ListDevicesRequest* /*request*/,
                                  v1::ListDevicesResponse* response) {
  return Serve(call, [&](Caller) { *response = runs::ListDevices(context_); });
}

grpc::Status Service::ListKernels(Call* call, const v1::ListKernelsRequest* request,
                                  v1::ListKernelsResponse* response) {
  return Serve(call, [&](Caller) { *response = runs::ListKernels(context_, *request); });
}

grpc::Status Service::FindMissingFiles(Call* call, const v1::FindMissingFilesRequest* request,
                                       v1::FindMissingFilesResponse* response) {
  return Serve(call, [&](Caller) { *response = runs::FindMissingFiles(context_, *request); });
}

grpc::Status Service::UploadFiles(Call* call, grpc::ServerReader<v1::UploadFilesRequest>* reader,
                                  v1::UploadFilesResponse* response) {
  return Serve(call, [&](Caller) {
    runs::Upload upload(context_);
    for (v1::UploadFilesRequest piece; reader->Read(&piece);) upload.Add(piece);
    *response = upload.Finish();
  });
}

grpc::Status Service::PlanRun(Call* call, const v1::PlanRunRequest* request,
                              Writer<v1::PlanRunResponse>* writer) {
  return Serve(call, [&](Caller caller) {
    runs::SendInPieces(runs::PlanRun(context_, caller, *request), SendTo(writer));
  });
}

grpc::Status Service::SubmitRun(Call* call, const v1::SubmitRunRequest* request,
                                v1::SubmitRunResponse* response) {
  return Serve(
      call, [&](Caller caller) { *response->mutable_run() = scheduler_.Submit(caller, *request); });
}

grpc::Status Service::PostRun(Call* call, grpc::ServerReader<v1::PostRunRequest>* reader,
                              v1::PostRunResponse* response) {
  return Serve(call, [&](Caller caller) {
    runs::Post post(context_, caller);
    for (v1::PostRunRequest piece; reader->Read(&piece);) post.Add(piece);
    *response = post.Finish();
  });
}

grpc::Status Service::ExportRuns(Call* call, const v1::ExportRunsRequest* request,
                                 Writer<v1::ExportRunsResponse>* writer) {
  return Serve(
      call, [&](Caller caller) { runs::ExportRuns(context_, caller, *request, SendTo(writer)); });
}

grpc::Status Service::WatchRun(Call* call, const v1::WatchRunRequest* request,
                               Writer<v1::WatchRunResponse>* writer) {
  return Serve(call, [&](Caller caller) {
    const auto open = [&] { return !closed_ && !call->IsCancelled(); };
    scheduler_.Watch(caller, *request, {SendTo(writer), open});
  });
}

grpc::Status Service::CancelRun(Call* call, const v1::CancelRunRequest* request,
                                v1::CancelRunResponse* response) {
  return Serve(call, [&](Caller caller) {
    *response->mutable_run() = scheduler_.Cancel(caller, request->run());
  });
}

grpc::Status Service::GetRun(Call* call, const v1::GetRunRequest* request,
                             v1::GetRunResponse* response) {
  return Serve(call, [&](Caller caller) {
    *response = runs::GetRun(context_, scheduler_, caller, *request);
  });
}

grpc::Status Service::ReadProfile(Call* call, const v1::ReadProfileRequest* request,
                                  Writer<v1::ReadProfileResponse>* writer) {
  return Serve(
      call, [&](Caller caller) { runs::ReadProfile(context_, caller, *request, SendTo(writer)); });
}

grpc::Status Service::ListRuns(Call* call, const v1::ListRunsRequest* request,
                               v1::ListRunsResponse* response) {
  return Serve(call, [&](Caller) { *response = runs::ListRuns(context_, scheduler_, *request); });
}

grpc::Status Service::DiffRuns(Call* call, const v1::DiffRunsRequest* request,
                               Writer<v1::DiffRunsResponse>* writer) {
  return Serve(call, [&](Caller caller) {
    runs::SendInPieces(runs::DiffRuns(context_.db, caller, *request), SendTo(writer));
  });
}

grpc::Status Service::SetPin(Call* call, const v1::SetPinRequest* request,
                             v1::SetPinResponse* response) {
  return Serve(call,
               [&](Caller caller) { *response = runs::SetPin(context_.db, caller, *request); });
}

grpc::Status Service::RemovePin(Call* call, const v1::RemovePinRequest* request,
                                v1::RemovePinResponse* response) {
  return Serve(call,
               [&](Caller caller) { *response = runs::RemovePin(context_.db, caller, *request); });
}

grpc::Status Service::ListPins(Call* call, const v1::ListPinsRequest* request,
                               v1::ListPinsResponse* response) {
  return Serve(call, [&](Caller) { *response = runs::ListPins(context_.db, *request); });
}

grpc::Status Service::SetAlias(Call* call, const v1::SetAliasRequest* request,
                               v1::SetAliasResponse* response) {
  return Serve(call,
               [&](Caller caller) { *response = runs::SetAlias(context_.db, caller, *request); });
}

grpc::Status Service::ListAliases(Call* call, const v1::ListAliasesRequest* request,
                                  v1::ListAliasesResponse* response) {
  return Serve(
      call, [&](Caller caller) { *response = runs::ListAliases(context_.db, caller, *request); });
}

grpc::Status Service::GetHistory(Call* call, const v1::GetHistoryRequest* request,
                                 v1::GetHistoryResponse* response) {
  return Serve(call, [&](Caller) { *response = runs::GetHistory(context_.db, *request); });
}

grpc::Status Service::GetStatus(Call* call, const v1::GetStatusRequest* /*request*/,
                                v1::GetStatusResponse* response) {
  return Serve(call, [&](Caller) { *response = runs::GetStatus(context_, scheduler_); });
}

grpc::Status Service::StopDaemon(Call* call, const v1::StopDaemonRequest* /*request*/,
                                 v1::StopDaemonResponse* /*response*/) {
  return Serve(call, [&](Caller) {
    if (!stop_) {
      throw Error(Code::kPermissionDenied,
                  "A daemon on TCP is shared, so only its operator stops it, with SIGTERM.");
    }
    stop_();
  });
}

}  // namespace gpubench::api
