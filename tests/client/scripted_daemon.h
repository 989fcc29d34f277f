// A real gRPC server on a Unix socket, whose answers a test writes.
#pragma once

#include <grpcpp/grpcpp.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "gpubench/v1/service.grpc.pb.h"
#include "tests/support.h"

namespace gpubench::client {

// Of the calls that take a handler, only SubmitRun and FindMissingFiles succeed without one.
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
  // The last request of the calls about names and history, whose answers are fixed.
  std::string last_request;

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
  Status SetPin(Context*, const v1::SetPinRequest* request, v1::SetPinResponse* response) override {
    response->mutable_pin()->set_run_id(5);
    response->mutable_pin()->set_previous_run_id(3);
    return Keep(*request);
  }
  Status RemovePin(Context*, const v1::RemovePinRequest* request, v1::RemovePinResponse*) override {
    return Keep(*request);
  }
  Status ListPins(Context*, const v1::ListPinsRequest* request,
                  v1::ListPinsResponse* response) override {
    response->add_pins()->set_moved_by("ada");
    return Keep(*request);
  }
  Status SetAlias(Context*, const v1::SetAliasRequest* request, v1::SetAliasResponse*) override {
    return Keep(*request);
  }
  Status ListAliases(Context*, const v1::ListAliasesRequest* request,
                     v1::ListAliasesResponse*) override {
    return Keep(*request);
  }
  Status GetHistory(Context*, const v1::GetHistoryRequest* request,
                    v1::GetHistoryResponse*) override {
    return Keep(*request);
  }

  Status Keep(const google::protobuf::Message& request) {
    last_request = TextOf(request);
    return Status::OK;
  }

  std::string address_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace gpubench::client
