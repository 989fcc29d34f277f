// The calls that are about the daemon itself.
#include <unistd.h>

#include <csignal>

#include "server/admin/tokens.h"
#include "server/api/service.h"

namespace gpubench::api {

grpc::Status Service::StopDaemon(Call* call, const v1::StopDaemonRequest* /*request*/,
                                 v1::StopDaemonResponse* /*response*/) {
  return authorizer_.Serve(__func__, call, [&](Caller) {
    if (listeners_.tcp) {
      throw Error(Code::kPermissionDenied,
                  "A daemon on TCP is shared, so only its operator stops it, with SIGTERM.");
    }
    ::kill(::getpid(), SIGTERM);
  });
}

grpc::Status Service::GetCaller(Call* call, const v1::GetCallerRequest* /*request*/,
                                v1::GetCallerResponse* response) {
  return authorizer_.Serve(__func__, call,
                           [&](Caller caller) { *response->mutable_token() = caller.token(); });
}

grpc::Status Service::CreateToken(Call* call, const v1::CreateTokenRequest* request,
                                  v1::CreateTokenResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    if (!listeners_.tcp) {
      throw Error(Code::kFailedPrecondition,
                  "This daemon listens only on a Unix socket, which takes no tokens. Name a lab's "
                  "with --server, or set one up with `gpubenchd init`.");
    }
    *response = admin::CreateToken(parts_.db, caller, *request);
    listeners_.Complete(*response);
  });
}

grpc::Status Service::ListTokens(Call* call, const v1::ListTokensRequest* /*request*/,
                                 v1::ListTokensResponse* response) {
  return authorizer_.Serve(__func__, call,
                           [&](Caller) { *response = admin::ListTokens(parts_.db); });
}

grpc::Status Service::RevokeToken(Call* call, const v1::RevokeTokenRequest* request,
                                  v1::RevokeTokenResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = admin::RevokeToken(parts_.db, caller, *request);
  });
}

grpc::Status Service::DrainDevice(Call* call, const v1::DrainDeviceRequest* request,
                                  v1::DrainDeviceResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = parts_.upkeep.DrainDevice(caller, *request);
  });
}

grpc::Status Service::ResumeDevice(Call* call, const v1::ResumeDeviceRequest* request,
                                   v1::ResumeDeviceResponse* /*response*/) {
  return authorizer_.Serve(__func__, call,
                           [&](Caller caller) { parts_.upkeep.ResumeDevice(caller, *request); });
}

grpc::Status Service::ReadBackup(Call* call, const v1::ReadBackupRequest* /*request*/,
                                 Writer<v1::ReadBackupResponse>* writer) {
  return authorizer_.Serve(
      __func__, call, [&](Caller caller) { parts_.upkeep.ReadBackup(caller, SendTo(writer)); });
}

grpc::Status Service::Prune(Call* call, const v1::PruneRequest* request,
                            v1::PruneResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response =
        parts_.pruner.Prune(caller, *request, [&] { return !closed_ && !call->IsCancelled(); });
  });
}

}  // namespace gpubench::api
