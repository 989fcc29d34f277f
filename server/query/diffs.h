// Choosing the two sides of a diff, and gathering the evidence for it.
#pragma once

#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "storage/database.h"

namespace gpubench::runs {

// The whole of what DiffRuns in service.proto streams.
v1::DiffRunsResponse DiffRuns(storage::Database& db, const Caller& caller,
                              const v1::DiffRunsRequest& request);

// Both throw an Error with kFailedPrecondition.
void RequireEnded(const v1::Run& run);
void RequireComparable(const v1::Run& baseline, const v1::Run& current, bool force);

}  // namespace gpubench::runs
