#include "server/api/service.h"

#include "server/admin/diagnose.h"
#include "server/ingest/post.h"
#include "server/ingest/upload.h"
#include "server/records/names.h"
#include "server/records/paging.h"

namespace gpubench::api {

grpc::Status Service::ListDevices(Call* call, const v1::ListDevicesRequest* /*request*/,
                                  v1::ListDevicesResponse* response) {
  return authorizer_.Serve(__func__, call,
                           [&](Caller) { *response = parts_.status.ListDevices(); });
}

grpc::Status Service::ListKernels(Call* call, const v1::ListKernelsRequest* request,
                                  v1::ListKernelsResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = parts_.preparer.ListKernels(caller, *request);
  });
}

grpc::Status Service::FindMissingFiles(Call* call, const v1::FindMissingFilesRequest* request,
                                       v1::FindMissingFilesResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller) {
    *response = ingest::FindMissingFiles(parts_.intake, *request);
  });
}

grpc::Status Service::UploadFiles(Call* call, grpc::ServerReader<v1::UploadFilesRequest>* reader,
                                  v1::UploadFilesResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller) {
    ingest::Upload upload(parts_.intake);
    for (v1::UploadFilesRequest piece; reader->Read(&piece);) upload.Add(piece);
    *response = upload.Finish();
  });
}

grpc::Status Service::PlanRun(Call* call, const v1::PlanRunRequest* request,
                              Writer<v1::PlanRunResponse>* writer) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    records::SendInPieces(parts_.preparer.PlanRun(caller, *request), SendTo(writer));
  });
}

grpc::Status Service::SubmitRun(Call* call, const v1::SubmitRunRequest* request,
                                v1::SubmitRunResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response->mutable_run() = parts_.registry.Submit(caller, *request);
  });
}

grpc::Status Service::PostRun(Call* call, grpc::ServerReader<v1::PostRunRequest>* reader,
                              v1::PostRunResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    ingest::Post post(parts_.intake, caller);
    for (v1::PostRunRequest piece; reader->Read(&piece);) post.Add(piece);
    *response = post.Finish();
  });
}

grpc::Status Service::ExportRuns(Call* call, const v1::ExportRunsRequest* request,
                                 Writer<v1::ExportRunsResponse>* writer) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    parts_.queries.ExportRuns(caller, *request, SendTo(writer));
  });
}

grpc::Status Service::WatchRun(Call* call, const v1::WatchRunRequest* request,
                               Writer<v1::WatchRunResponse>* writer) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    const std::function<void()> recheck = authorizer_.Rechecker(*call);
    const auto open = [&] {
      recheck();
      return !closed_ && !call->IsCancelled();
    };
    parts_.registry.Watch(caller, *request, {SendTo(writer), open});
  });
}

grpc::Status Service::CancelRun(Call* call, const v1::CancelRunRequest* request,
                                v1::CancelRunResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response->mutable_run() = parts_.registry.Cancel(caller, request->run());
  });
}

grpc::Status Service::GetRun(Call* call, const v1::GetRunRequest* request,
                             v1::GetRunResponse* response) {
  return authorizer_.Serve(
      __func__, call, [&](Caller caller) { *response = parts_.queries.GetRun(caller, *request); });
}

grpc::Status Service::ReadProfile(Call* call, const v1::ReadProfileRequest* request,
                                  Writer<v1::ReadProfileResponse>* writer) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    parts_.queries.ReadProfile(caller, *request, SendTo(writer));
  });
}

grpc::Status Service::ListRuns(Call* call, const v1::ListRunsRequest* request,
                               v1::ListRunsResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = parts_.queries.ListRuns(caller, *request);
  });
}

grpc::Status Service::DiffRuns(Call* call, const v1::DiffRunsRequest* request,
                               Writer<v1::DiffRunsResponse>* writer) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    records::SendInPieces(parts_.queries.DiffRuns(caller, *request), SendTo(writer));
  });
}

grpc::Status Service::SetPin(Call* call, const v1::SetPinRequest* request,
                             v1::SetPinResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = records::SetPin(parts_.db, caller, *request);
  });
}

grpc::Status Service::RemovePin(Call* call, const v1::RemovePinRequest* request,
                                v1::RemovePinResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = records::RemovePin(parts_.db, caller, *request);
  });
}

grpc::Status Service::ListPins(Call* call, const v1::ListPinsRequest* request,
                               v1::ListPinsResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = records::ListPins(parts_.db, caller, *request);
  });
}

grpc::Status Service::SetAlias(Call* call, const v1::SetAliasRequest* request,
                               v1::SetAliasResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = records::SetAlias(parts_.db, caller, *request);
  });
}

grpc::Status Service::ListAliases(Call* call, const v1::ListAliasesRequest* request,
                                  v1::ListAliasesResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = records::ListAliases(parts_.db, caller, *request);
  });
}

grpc::Status Service::GetHistory(Call* call, const v1::GetHistoryRequest* request,
                                 v1::GetHistoryResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = parts_.queries.GetHistory(caller, *request);
  });
}

grpc::Status Service::GetStatus(Call* call, const v1::GetStatusRequest* /*request*/,
                                v1::GetStatusResponse* response) {
  return authorizer_.Serve(__func__, call,
                           [&](Caller caller) { *response = parts_.status.GetStatus(caller); });
}

grpc::Status Service::Diagnose(Call* call, const v1::DiagnoseRequest* request,
                               v1::DiagnoseResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller) {
    *response = admin::Diagnose(parts_.pool, parts_.environments, parts_.db, parts_.data, *request);
  });
}

grpc::Status Service::GetLink(Call* call, const v1::GetLinkRequest* request,
                              v1::GetLinkResponse* response) {
  return authorizer_.Serve(__func__, call,
                           [&](Caller caller) { response->set_url(site_.Link(caller, *request)); });
}

grpc::Status Service::ReadReport(Call* call, const v1::ReadReportRequest* request,
                                 Writer<v1::ReadReportResponse>* writer) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    records::SendBytes<v1::ReadReportResponse>(site_.Report(caller, request->view()),
                                               SendTo(writer));
  });
}

}  // namespace gpubench::api
