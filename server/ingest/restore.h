// From an export to stored runs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpubench/v1/run.pb.h"
#include "server/access/caller.h"
#include "server/ingest/intake.h"

namespace gpubench::ingest {

bool IsExport(std::string_view content);

// Stores all of an export's runs or none. One that came from an export before is not stored again.
std::vector<v1::Run> Restore(Intake& intake, const access::Caller& caller,
                             const std::string& file_name, std::string_view content);

}  // namespace gpubench::ingest
