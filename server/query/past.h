// What a project's earlier runs add to a diff of stored results.
#pragma once

#include <vector>

#include "gpubench/v1/run.pb.h"
#include "server/analysis/diff.h"
#include "storage/database.h"

namespace gpubench::query {

// Gives the cases in `before`, which are `baseline`'s, the names that aliases give them in `now`.
// Fills the history and the former names in `options`.
void JoinPast(storage::Database& db, const v1::Run& baseline, std::vector<v1::CaseResult>& before,
              const v1::Run& current, const std::vector<v1::CaseResult>& now,
              analysis::DiffOptions& options);

}  // namespace gpubench::query
