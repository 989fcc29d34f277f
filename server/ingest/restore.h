// Takes back what export.h writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpubench/v1/run.pb.h"
#include "server/access/caller.h"
#include "server/runs/context.h"

namespace gpubench::runs {

bool IsExport(std::string_view content);

// Stores all of an export's runs or none. One that came from an export before is not stored again.
std::vector<v1::Run> Restore(Context& context, const Caller& caller, const std::string& file_name,
                             std::string_view content);

}  // namespace gpubench::runs
