// Which cases of a paired run are proved to be the same on both sides.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/build/run_builds.h"

namespace gpubench::build {

// Thread-safe.
class IdenticalCases {
 public:
  // The arguments are as for RunBuilds.
  IdenticalCases(BuildQueue& queue, const v1::Run& run, std::span<const Group> groups,
                 const wire::ToolkitSearch& search, RunBuilds::Doing doing, std::stop_token stop);

  // The names of those of the group's cases that have their baseline's code, launch, arguments,
  // libraries, terms and references. A case whose compile time has regressed is not among them.
  std::set<std::string> In(const Group& group, std::span<const Built> builds);

 private:
  // The cpu device's code holds the numbers of its source's lines, which an edit anywhere above
  // them changes. So where the sides' files differ, both are built once more, without those. These
  // groups have the plan's cases, of which all others are NotRun.
  const std::span<const Group> groups_;
  const std::vector<Group> lineless_groups_;
  RunBuilds lineless_builds_;
};

}  // namespace gpubench::build
