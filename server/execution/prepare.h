// From a spec as it was sent to a run that is ready to be queued.
#pragma once

#include <string>
#include <vector>

#include "gpubench/v1/run.pb.h"
#include "server/access/caller.h"
#include "server/config/environments.h"
#include "server/execution/placement.h"
#include "server/execution/python_suites.h"
#include "server/records/source_store.h"
#include "server/suite/planner.h"

namespace gpubench::execution {

struct Prepared {
  v1::Run run;
  // With the catalog, `repeat` and the baseline resolved, so that it means the same ever after.
  v1::RunSpec spec;
  suite::Plan plan;
  std::vector<std::string> device_ids;
  wire::ToolkitSearch toolkit_search;
  // The first position that neither the plan nor a stored result has.
  std::uint32_t free_position = 0;
  std::optional<pool::Attachment> attachment = {};
  // With GOAL_TUNE: the results that are stored already.
  std::vector<v1::CaseResult> trials = {};
};

// Stores no run. Thread-safe.
class Preparer {
 public:
  Preparer(storage::Database& db, records::SourceStore& sources, pool::Pool& pool,
           build::BuildQueue& builds, const config::Environments& environments)
      : db_(db),
        sources_(sources),
        pool_(pool),
        python_suites_(sources, builds),
        environments_(environments) {}

  // Checks everything that can be checked before building. The run has no id yet.
  Prepared Prepare(const access::Caller& caller, v1::RunSpec spec) const;

  // The same for a stored run that has not ended, without the groups that it has already stored.
  Prepared PrepareRest(const v1::Run& run) const;

  // As in service.proto.
  v1::ListKernelsResponse ListKernels(const access::Caller& caller,
                                      const v1::ListKernelsRequest& request) const;
  v1::PlanRunResponse PlanRun(const access::Caller& caller,
                              const v1::PlanRunRequest& request) const;

 private:
  // With only its Pythons and its environment.
  suite::Target PythonTargetOf(const v1::RunSpec& spec) const;
  void DescribeBaseline(v1::Run& run, v1::RunSpec& spec) const;
  suite::Plan PlanOf(const v1::Run& run, const v1::RunSpec& spec, const Placement& placement) const;
  wire::ToolkitSearch SearchFor(const v1::RunSpec& spec, const v1::Device& device) const;

  storage::Database& db_;
  records::SourceStore& sources_;
  pool::Pool& pool_;
  const PythonSuites python_suites_;
  const config::Environments& environments_;
};

}  // namespace gpubench::execution
