// Having workers describe the suites that are Python files, before a run is planned.
#pragma once

#include <string>
#include <vector>

#include "server/build/build_queue.h"
#include "server/records/source_store.h"
#include "server/suite/planner.h"

namespace gpubench::execution {

// Thread-safe.
class PythonSuites {
 public:
  PythonSuites(records::SourceStore& store, build::BuildQueue& builds)
      : store_(store), builds_(builds) {}

  // Adds to `sources`, which are checked, the descriptions that they lack. `target` is as for
  // suite::DescribeRequestFor(). Throws Error if a suite cannot be imported.
  void Describe(v1::Sources& sources, v1::Side side, const suite::Target& target,
                const std::string& user, const std::string& project) const;

 private:
  records::SourceStore& store_;
  build::BuildQueue& builds_;
};

}  // namespace gpubench::execution
