// Choosing the two sides of a diff, and gathering the evidence for it.
#pragma once

#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "storage/database.h"

namespace gpubench::query {

// The whole of what DiffRuns in service.proto streams.
v1::DiffRunsResponse DiffRuns(storage::Database& db, const access::Caller& caller,
                              const v1::DiffRunsRequest& request);

}  // namespace gpubench::query
