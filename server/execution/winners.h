// What searches have found for a project.
#pragma once

#include "gpubench/v1/run.pb.h"
#include "storage/database.h"

namespace gpubench::execution {

// Gives `selection` the last winner of each variant and shape, for the run's project and device
// model, unless it has winners already.
void AddWinners(storage::Database& db, const v1::Run& run, v1::Selection& selection);

}  // namespace gpubench::execution
