// Runs as a file, for another daemon. post.proto describes its records.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "server/runs/context.h"

namespace gpubench::runs {

constexpr std::uint32_t kExportVersion = 1;

void ExportRuns(Context& context, const Caller& caller, const v1::ExportRunsRequest& request,
                const std::function<void(const v1::ExportRunsResponse&)>& send);

}  // namespace gpubench::runs
