// The calls that are about the daemon itself.
#include <unistd.h>

#include <csignal>

#include "server/access/tokens.h"
#include "server/admin/prune.h"
#include "server/admin/upkeep.h"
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
    *response = runs::CreateToken(context_.db, caller, *request);
    listeners_.Complete(*response);
  });
}

grpc::Status Service::ListTokens(Call* call, const v1::ListTokensRequest* /*request*/,
                                 v1::ListTokensResponse* response) {
  return authorizer_.Serve(__func__, call,
                           [&](Caller) { *response = runs::ListTokens(context_.db); });
}

grpc::Status Service::RevokeToken(Call* call, const v1::RevokeTokenRequest* request,
                                  v1::RevokeTokenResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = runs::RevokeToken(context_.db, caller, *request);
  });
}

grpc::Status Service::DrainDevice(Call* call, const v1::DrainDeviceRequest* request,
                                  v1::DrainDeviceResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = runs::DrainDevice(context_, caller, *request);
  });
}

grpc::Status Service::ResumeDevice(Call* call, const v1::ResumeDeviceRequest* request,
                                   v1::ResumeDeviceResponse* /*response*/) {
  return authorizer_.Serve(__func__, call,
                           [&](Caller caller) { runs::ResumeDevice(context_, caller, *request); });
}

grpc::Status Service::ReadBackup(Call* call, const v1::ReadBackupRequest* /*request*/,
                                 Writer<v1::ReadBackupResponse>* writer) {
  return authorizer_.Serve(
      __func__, call, [&](Caller caller) { runs::ReadBackup(context_, caller, SendTo(writer)); });
}

grpc::Status Service::Prune(Call* call, const v1::PruneRequest* request,
                            v1::PruneResponse* response) {
  return authorizer_.Serve(__func__, call, [&](Caller caller) {
    *response = runs::Prune(context_, registry_, caller, *request,
                            [&] { return !closed_ && !call->IsCancelled(); });
  });
}

}  // namespace gpubench::api
