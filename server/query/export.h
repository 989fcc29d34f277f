// Runs as a file, for another daemon. post.proto describes its records.
#pragma once

#include <functional>
#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "server/common/content.h"

namespace gpubench::query {

void ExportRuns(storage::Database& db, const ContentReader& read_file, const access::Caller& caller,
                const v1::ExportRunsRequest& request,
                const std::function<void(const v1::ExportRunsResponse&)>& send);

}  // namespace gpubench::query
