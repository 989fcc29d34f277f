// The comparison of two sets of results.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/diff.pb.h"
#include "server/analysis/gate.h"
#include "server/analysis/jumps.h"
#include "server/common/packed.h"

namespace gpubench::analysis {

// A case of one side. Its result is read only when it is needed, since there may be 200,000.
struct Listed {
  // Its name in the diff, which an alias may have given it.
  std::string name;
  v1::CaseStatus status;
  std::int64_t id;
};

using ResultReader = std::function<v1::CaseResult(std::int64_t id)>;

// A result of an earlier run, which serves where the baseline run has no good one.
struct StandIn {
  std::int64_t run_id = 0;
  bool same_inputs = true;
  // Whether the case failed in the baseline run.
  bool replaces_failure = false;
};

struct DiffOptions {
  bool paired = false;
  std::optional<double> threshold = {};
  GateRules rules = {};
  // There is no baseline, and the caller accepts that.
  bool baseline_missing = false;
  // As in v1::Baseline.
  bool shards_overlap = false;
  // Whether the current run is a shard, so that only another may have a metric that the rules name.
  bool is_shard = false;
  // Whether both sides had the same seed.
  bool same_inputs = true;
  // Whether both sides have their sources.
  bool can_remeasure = true;
  // As in Circumstances.
  std::vector<std::string> cut_short = {};
  History history = {};
  // Of the baseline's cases that an alias has renamed, the names that they had.
  std::map<std::string, std::string> baseline_names = {};
  // Which of the baseline's cases are such, by their names.
  std::map<std::string, StandIn> stand_ins = {};
};

struct DiffResult {
  // Without its two runs.
  v1::DiffSummary summary;
  // Worst first.
  Packed<v1::CaseDiff> cases;
  // The names of the metrics of either side, up to a few thousand.
  std::set<std::string> metrics;
};

// Matches cases by name.
DiffResult Diff(const std::vector<Listed>& baseline, const std::vector<Listed>& current,
                const ResultReader& read, const DiffOptions& options);

}  // namespace gpubench::analysis
