// One case from run to run.
#pragma once

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "storage/database.h"

namespace gpubench::runs {

// As GetHistory in service.proto.
v1::GetHistoryResponse GetHistory(storage::Database& db, const Caller& caller,
                                  v1::GetHistoryRequest request);

}  // namespace gpubench::runs
