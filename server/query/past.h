// What a project's earlier runs add to a diff of stored results.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/run.pb.h"
#include "server/analysis/diff.h"
#include "storage/database.h"

namespace gpubench::query {

// One side of a run, for a diff.
std::vector<analysis::Listed> ListSide(storage::Database& db, std::int64_t run_id, v1::Side side);

// Gives the cases of `baseline`, under the names that aliases give them in `now`. Where it has no
// good result for a case of `now`, that of a recent earlier run of its branch stands in. Fills the
// history, the former names and the stand-ins in `options`.
std::vector<analysis::Listed> ListBaseline(storage::Database& db, const v1::Run& baseline,
                                           const v1::Run& current,
                                           const std::vector<analysis::Listed>& now,
                                           analysis::DiffOptions& options);

// Whether the two had the same seed, or one of them had none.
bool HaveSameInputs(const v1::Run& one, const v1::Run& other);

std::set<std::string> NamesOf(const std::vector<analysis::Listed>& cases);

}  // namespace gpubench::query
