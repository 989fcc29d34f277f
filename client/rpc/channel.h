// From a login to a gRPC channel that trusts only that server.
#pragma once

#include <grpcpp/grpcpp.h>

#include <memory>

#include "client/rpc/logins.h"

namespace gpubench::client {

// Throws an Error with kInvalidArgument unless it is "HOST:PORT" or "unix:PATH".
void CheckAddress(std::string_view address);

bool UsesTls(const Login& login);

// Connects on the first call. Nothing is sent before the server has shown the right certificate.
std::shared_ptr<grpc::Channel> OpenChannel(const Login& login);

}  // namespace gpubench::client
