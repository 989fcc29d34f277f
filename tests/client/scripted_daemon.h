// A real gRPC server on a Unix socket, whose answers a test writes.
#pragma once

#include <grpcpp/grpcpp.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "gpubench/v1/service.grpc.pb.h"

namespace gpubench::client {

// SubmitRun and FindMissingFiles succeed without a handler, and the other calls fail.
class ScriptedDaemon : public v1::GpuBench::Service {
 public:
  using Context = grpc::ServerContext;
  using Status = grpc::Status;
  using Pieces = grpc::ServerReader<v1::UploadFilesRequest>;
  using Updates = grpc::ServerWriter<v1::WatchRunResponse>;

  explicit ScriptedDaemon(const std::filesystem::path& socket)
      : address_("unix:" + socket.string()) {
    server_ = grpc::ServerBuilder()
                  .AddListeningPort(address_, grpc::InsecureServerCredentials())
                  .RegisterService(this)
                  .BuildAndStart();
  }
  ~ScriptedDaemon() override { server_->Shutdown(); }

  const std::string& address() const { return address_; }

  std::function<Status(Context&, const v1::SubmitRunRequest&)> submit;
  std::function<Status(const v1::WatchRunRequest&, Updates&)> watch;
  std::function<Status(const v1::CancelRunRequest&)> cancel;
  std::function<v1::GetRunResponse(const v1::GetRunRequest&)> get;
  std::function<v1::FindMissingFilesResponse(const v1::FindMissingFilesRequest&)> find;
  std::function<Status(Pieces&)> upload;
  std::function<v1::DiffRunsResponse(const v1::DiffRunsRequest&)> diff;

 private:
  // Every run is number 5.
  Status SubmitRun(Context* context, const v1::SubmitRunRequest* request,
                   v1::SubmitRunResponse* response) override {
    response->mutable_run()->set_id(5);
    return submit ? submit(*context, *request) : Status::OK;
  }
  Status WatchRun(Context*, const v1::WatchRunRequest* request, Updates* updates) override {
    return watch(*request, *updates);
  }
  Status CancelRun(Context*, const v1::CancelRunRequest* request, v1::CancelRunResponse*) override {
    return cancel(*request);
  }
  Status GetRun(Context*, const v1::GetRunRequest* request, v1::GetRunResponse* page) override {
    *page = get(*request);
    return Status::OK;
  }
  Status FindMissingFiles(Context*, const v1::FindMissingFilesRequest* request,
                          v1::FindMissingFilesResponse* missing) override {
    if (find) *missing = find(*request);
    return Status::OK;
  }
  Status UploadFiles(Context*, Pieces* pieces, v1::UploadFilesResponse*) override {
    return upload(*pieces);
  }
  Status DiffRuns(Context*, const v1::DiffRunsRequest* request,
                  grpc::ServerWriter<v1::DiffRunsResponse>* parts) override {
    parts->Write(diff(*request));
    return Status::OK;
  }

  std::string address_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace gpubench::client
