// Suite text and a selection in, concrete groups of cases out.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpubench/v1/device.pb.h"
#include "gpubench/v1/run.pb.h"
#include "server/plan/aliases.h"
#include "server/plan/plan.h"

namespace gpubench::suite {

// The interpreters that the `python` kind may use.
struct Pythons {
  // The operator's, by the names that `environment` gives.
  std::map<std::string, std::string> listed;
  v1::CallersPython callers;
  // For a paired plan, which completes it from the two sides' files.
  wire::StaleLibraries stale = {};
};

// What a plan is made for.
struct Target {
  v1::Device device;
  v1::Size size = v1::SIZE_FULL;
  v1::Mode mode = v1::MODE_COLD;
  v1::Goal goal = v1::GOAL_MEASURE;
  v1::Sanitizer sanitizer = v1::SANITIZER_UNSPECIFIED;
  // As in v1::RunConfig.
  v1::Timer timer = v1::TIMER_UNSPECIFIED;
  // YYYY-MM-DD, for `until`.
  std::string today;
  Pythons pythons;
  // RunSpec.environment, as "NAME=value" entries.
  std::vector<std::string> environment = {};
  v1::Attachment attachment = {};
  // Whether `device` only describes an architecture to build for.
  bool is_nominal = false;
};

class Tunable;

struct Plan {
  // Empty only for an empty shard, and with GOAL_TUNE.
  std::vector<Group> groups;
  // With GOAL_TUNE: one for each search.
  std::vector<std::shared_ptr<const Tunable>> tunables;
  // For the run, besides those of its cases.
  std::vector<std::string> notices;
  // The selected cases that only the baseline has. The first shard gets them all.
  std::vector<v1::CaseResult> removed;
  // As in v1::Baseline.
  bool shards_overlap = false;
  // The names of the signals of the whole suite. Unknown if it has a command, which names its own.
  std::optional<std::set<std::string>> signals;
};

// Checks everything that can be checked without a compiler, and throws an Error for the first
// fault. The reported cases are numbered in order. The same arguments always give the same plan.
Plan MakePlan(const v1::Sources& sources, const ContentReader& read, const v1::Selection& selection,
              const Target& target);

// As MakePlan(), and each group also gets the baseline's cases of the same names, with their
// references. The two sides share every buffer on which they agree.
Plan MakePairedPlan(const v1::Sources& sources, const v1::Sources& baseline_sources,
                    const Aliases& aliases, const ContentReader& read,
                    const v1::Selection& selection, const Target& target);

}  // namespace gpubench::suite
