// What the runs that have not ended are doing, which the database does not know.
#pragma once

#include <vector>

#include "gpubench/v1/run.pb.h"

namespace gpubench::records {

// Thread-safe.
class LiveRuns {
 public:
  virtual ~LiveRuns() = default;

  // `stored`, brought up to date with what the run is doing now.
  virtual v1::Run Refreshed(const v1::Run& stored) = 0;

  // Oldest first.
  virtual std::vector<v1::Run> Unended() = 0;
};

}  // namespace gpubench::records
