// gpubench.v1 over gRPC: each call is authorized, and handed to the part whose job it is.
#pragma once

#include <atomic>

#include "gpubench/v1/service.grpc.pb.h"
#include "server/api/authorizer.h"
#include "server/api/listeners.h"
#include "server/api/parts.h"
#include "server/web/site.h"

namespace gpubench::api {

class Service final : public v1::GpuBench::Service {
 public:
  // Callers may stop the daemon only if it has no TCP listener.
  Service(Parts& parts, Authorizer& authorizer, const Listeners& listeners, web::Site& site)
      : parts_(parts), authorizer_(authorizer), listeners_(listeners), site_(site) {}

  // Ends the streams that would otherwise go on.
  void Close() { closed_ = true; }

 private:
  using Call = grpc::ServerContext;
  using Status = grpc::Status;
  using Caller = const access::Caller&;
  template <typename Response>
  using Writer = grpc::ServerWriter<Response>;

  Status ListDevices(Call* call, const v1::ListDevicesRequest* request,
                     v1::ListDevicesResponse* response) override;
  Status ListKernels(Call* call, const v1::ListKernelsRequest* request,
                     v1::ListKernelsResponse* response) override;
  Status FindMissingFiles(Call* call, const v1::FindMissingFilesRequest* request,
                          v1::FindMissingFilesResponse* response) override;
  Status UploadFiles(Call* call, grpc::ServerReader<v1::UploadFilesRequest>* reader,
                     v1::UploadFilesResponse* response) override;
  Status PlanRun(Call* call, const v1::PlanRunRequest* request,
                 Writer<v1::PlanRunResponse>* writer) override;
  Status SubmitRun(Call* call, const v1::SubmitRunRequest* request,
                   v1::SubmitRunResponse* response) override;
  Status PostRun(Call* call, grpc::ServerReader<v1::PostRunRequest>* reader,
                 v1::PostRunResponse* response) override;
  Status ExportRuns(Call* call, const v1::ExportRunsRequest* request,
                    Writer<v1::ExportRunsResponse>* writer) override;
  Status WatchRun(Call* call, const v1::WatchRunRequest* request,
                  Writer<v1::WatchRunResponse>* writer) override;
  Status CancelRun(Call* call, const v1::CancelRunRequest* request,
                   v1::CancelRunResponse* response) override;
  Status GetRun(Call* call, const v1::GetRunRequest* request,
                v1::GetRunResponse* response) override;
  Status ReadProfile(Call* call, const v1::ReadProfileRequest* request,
                     Writer<v1::ReadProfileResponse>* writer) override;
  Status ListRuns(Call* call, const v1::ListRunsRequest* request,
                  v1::ListRunsResponse* response) override;
  Status DiffRuns(Call* call, const v1::DiffRunsRequest* request,
                  Writer<v1::DiffRunsResponse>* writer) override;
  Status SetPin(Call* call, const v1::SetPinRequest* request,
                v1::SetPinResponse* response) override;
  Status RemovePin(Call* call, const v1::RemovePinRequest* request,
                   v1::RemovePinResponse* response) override;
  Status ListPins(Call* call, const v1::ListPinsRequest* request,
                  v1::ListPinsResponse* response) override;
  Status SetAlias(Call* call, const v1::SetAliasRequest* request,
                  v1::SetAliasResponse* response) override;
  Status ListAliases(Call* call, const v1::ListAliasesRequest* request,
                     v1::ListAliasesResponse* response) override;
  Status GetHistory(Call* call, const v1::GetHistoryRequest* request,
                    v1::GetHistoryResponse* response) override;
  Status GetStatus(Call* call, const v1::GetStatusRequest* request,
                   v1::GetStatusResponse* response) override;
  Status Diagnose(Call* call, const v1::DiagnoseRequest* request,
                  v1::DiagnoseResponse* response) override;
  Status GetLink(Call* call, const v1::GetLinkRequest* request,
                 v1::GetLinkResponse* response) override;
  Status ReadReport(Call* call, const v1::ReadReportRequest* request,
                    Writer<v1::ReadReportResponse>* writer) override;

  // In admin_calls.cc.
  Status StopDaemon(Call* call, const v1::StopDaemonRequest* request,
                    v1::StopDaemonResponse* response) override;
  Status GetCaller(Call* call, const v1::GetCallerRequest* request,
                   v1::GetCallerResponse* response) override;
  Status CreateToken(Call* call, const v1::CreateTokenRequest* request,
                     v1::CreateTokenResponse* response) override;
  Status ListTokens(Call* call, const v1::ListTokensRequest* request,
                    v1::ListTokensResponse* response) override;
  Status RevokeToken(Call* call, const v1::RevokeTokenRequest* request,
                     v1::RevokeTokenResponse* response) override;
  Status DrainDevice(Call* call, const v1::DrainDeviceRequest* request,
                     v1::DrainDeviceResponse* response) override;
  Status ResumeDevice(Call* call, const v1::ResumeDeviceRequest* request,
                      v1::ResumeDeviceResponse* response) override;
  Status ReadBackup(Call* call, const v1::ReadBackupRequest* request,
                    Writer<v1::ReadBackupResponse>* writer) override;
  Status Prune(Call* call, const v1::PruneRequest* request, v1::PruneResponse* response) override;

  template <typename Response>
  static auto SendTo(Writer<Response>* writer) {
    return [writer](const Response& response) {
      if (!writer->Write(response)) throw Error(Code::kCancelled, "The caller has left.");
    };
  }

  Parts& parts_;
  Authorizer& authorizer_;
  const Listeners& listeners_;
  web::Site& site_;
  std::atomic<bool> closed_ = false;
};

}  // namespace gpubench::api
