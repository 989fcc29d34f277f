// gpubench.v1 over gRPC: each call is authorized, and handed to the part whose job it is.
#pragma once

#include <atomic>
#include <memory>

#include "server/api/authorizer.h"
#include "server/api/listeners.h"
#include "server/api/parts.h"
#include "server/web/site.h"

namespace gpubench::api {

// Setting `is_closed` ends the streams that would otherwise go on. All arguments must outlive it.
std::unique_ptr<grpc::Service> NewService(Parts& parts, Authorizer& authorizer,
                                          const Listeners& listeners, web::Site& site,
                                          const std::atomic<bool>& is_closed);

}  // namespace gpubench::api
