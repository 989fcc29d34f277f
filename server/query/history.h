// One case from run to run.
#pragma once

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "storage/database.h"

namespace gpubench::query {

// As GetHistory in service.proto.
v1::GetHistoryResponse GetHistory(storage::Database& db, const access::Caller& caller,
                                  v1::GetHistoryRequest request);

}  // namespace gpubench::query
