// gpubench.v1 over gRPC: each call is handed to `runs`, and each Error becomes a status.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "gpubench/v1/service.grpc.pb.h"
#include "server/runs/scheduler.h"

namespace gpubench::api {

class Service final : public v1::GpuBench::Service {
 public:
  // `stop` makes the daemon exit. Without it, callers may not stop the daemon.
  Service(runs::Context& context, runs::Scheduler& scheduler, std::function<void()> stop)
      : context_(context), scheduler_(scheduler), stop_(std::move(stop)) {}

  // When the last call ended; empty while one is going on.
  std::optional<std::chrono::steady_clock::time_point> QuietSince();

  // Ends the streams that would otherwise go on.
  void Close() { closed_ = true; }

 private:
  using Call = grpc::ServerContext;
  using Status = grpc::Status;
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
  Status StopDaemon(Call* call, const v1::StopDaemonRequest* request,
                    v1::StopDaemonResponse* response) override;

  // Runs `handler` with the caller's name.
  Status Serve(const Call* call, const std::function<void(const std::string& caller)>& handler);

  runs::Context& context_;
  runs::Scheduler& scheduler_;
  const std::function<void()> stop_;
  std::atomic<bool> closed_ = false;
  std::mutex mutex_;
  int calls_ = 0;
  std::chrono::steady_clock::time_point last_call_ = std::chrono::steady_clock::now();
};

}  // namespace gpubench::api
